"""ros-adds calibrate"""

from pathlib import Path

from ros_adds.cli.flags import Parser, parse_with_settings
from ros_adds.cli.output import progress_bar, say
from ros_adds.settings.config import Config, layered


def run(parser: Parser, arguments: list[str]) -> int:
    parser.epilog = "An offset that you give is held fixed. The model is optional here."
    parser.add_argument("bags", nargs="*", type=Path, metavar="BAG", help="as for eval")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.yaml")
    options, in_files, in_flags = parse_with_settings(parser, arguments)
    config = Config(layered(in_files, in_flags), needs_model=False)
    from ros_adds.calibration.solve import calibrate
    from ros_adds.formats import calibration_file
    from ros_adds.formats.meshes.models import load_models
    from ros_adds.workflows.calibrate import read_problems

    calibration_file.check_replaceable(options.out)
    models = load_models(config)
    with progress_bar() as progress:
        problems, damage = read_problems(options.bags, config, progress)
        progress("Fitting", None)
        calibrations = {name: calibrate(problem) for name, problem in problems.items()}
    calibration_file.write_calibration(options.out, calibrations, config)
    for name, calibration in calibrations.items():
        say(*([f"{name}:"] if config.several else []))
        for setting, value, remark in calibration_file.entries(calibration, name, config):
            say(f"{setting}: {value}", f"  {remark}")
        say(*calibration_file.validation(calibration, models.get(name)))
    say(*(f"damaged input: {text}" for text in damage), f"Wrote {options.out}.")
    return 3 if damage else 0
