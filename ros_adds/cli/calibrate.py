"""ros-adds calibrate"""

from pathlib import Path

from ros_adds.cli.flags import (
    FOR_SCORES,
    FOR_THE_NODE,
    Parser,
    add_span,
    check_span,
    parse_with_settings,
)
from ros_adds.cli.output import progress_bar, say
from ros_adds.errors import InputError
from ros_adds.settings.config import Config, layered


def run(parser: Parser, arguments: list[str]) -> int:
    parser.epilog = (
        "An offset that you give is held fixed; give all to check them. The model is optional."
    )
    parser.add_argument("bags", nargs="*", type=Path, metavar="BAG", help="as for eval")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.yaml")
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="draw the fit on a page")
    add_span(parser)
    options, in_files, in_flags = parse_with_settings(parser, arguments, FOR_THE_NODE + FOR_SCORES)
    config = Config(layered(in_files, in_flags), needs_model=False)
    check_span(span := (options.start, options.end))
    from ros_adds.formats import calibration_file
    from ros_adds.formats.meshes.models import load_models
    from ros_adds.formats.results.ownership import check_page
    from ros_adds.report import calibration_text
    from ros_adds.workflows.calibrate import calibrate_lab, calibrated_pictures

    calibration_file.check_replaceable(options.out)
    if options.report:
        if options.report.resolve() == options.out.resolve():
            raise InputError("--out and --report name one file. Choose two.")
        check_page(options.report)
    models = load_models(config)
    with progress_bar() as progress:
        lab, views = calibrate_lab(options.bags, config, models, span, progress)
    entries = list(calibration_text.entries(lab, config, models))
    calibration_file.write_calibration(options.out, entries)
    if lab.is_check:
        say("All values were given, so they were checked.")
    for key, value, remark in entries:
        say(f"{key}: {value}", f"  {remark}")
    for camera in lab.cameras:
        for fit in camera.fits:
            if config.several:
                say(f"{fit.problem.name}:")
            say(*calibration_text.validation(camera, fit, models.get(fit.problem.name)))
    say(*calibration_text.findings(lab), *(f"damaged input: {text}" for text in lab.damage))
    say(f"Wrote {options.out}.")
    if options.report:
        from ros_adds.report.calibration import write_page

        pictures = calibrated_pictures(options.bags, config, models, lab, views)
        write_page(options.report, lab, entries, pictures)
        say(f"Wrote {options.report}.")
    return 3 if lab.damage else 0
