"""ros-adds info"""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

from ros_adds.cli.flags import Parser
from ros_adds.cli.output import say
from ros_adds.settings.config import Config
from ros_adds.settings.schema import RULES, UNITS, Settings
from ros_adds.timing import SECOND

if TYPE_CHECKING:
    from ros_adds.workflows.info import Survey

_SIDES = ("estimate", "ground-truth")


def run(parser: Parser, arguments: list[str]) -> int:
    parser.add_argument("path", metavar="PATH", help="a bag, a file or folder of poses, or a model")
    parser.add_argument("--model-units", default="auto", choices=["auto", *UNITS])
    for setting, flag in (("columns", "NAMES"), ("units", "UNIT")):
        rule, flags = RULES[f"estimate_{setting}"], (f"--{side}-{setting}" for side in _SIDES)
        parser.add_argument(*flags, dest=setting, metavar=flag, nargs="+", help=rule.description)
    parser.add_argument("--model-up", default="z", choices=["z", "y"])
    options = parser.parse_args(arguments)
    from ros_adds.formats.meshes.readers import SUFFIXES, UNREAD
    from ros_adds.workflows.info import Survey

    if options.path.lower().endswith(SUFFIXES + UNREAD):
        _say_model(options.path, options.model_units, options.model_up)
        return 0
    given = {f"estimate_{k}": " ".join(v) for k in ("columns", "units") if (v := vars(options)[k])}
    (own,) = Config(given, needs_model=False).objects.values()
    survey = Survey(Path(options.path), own.estimate_columns, UNITS.get(own.estimate_units))
    _say_sources(survey, options.path)
    say(*(f"damaged input: {text}" for text in survey.damage))
    return 3 if survey.damage else 0


def _say_model(path: str, units: str, up: str) -> None:
    from ros_adds.formats.meshes.models import Model

    model = Model.load(path, units, up=up)
    assert model.mesh is not None
    say(
        *model.notes,
        f"  vertices   {len(model.mesh.vertices)} distinct, {len(model.mesh.faces)} faces",
        f"  points     {len(model.points)} scored",
        f"  unit       {model.unit}",
        f"  diameter   {model.diameter:.8f} m",
        f"  threshold  {model.diameter * Settings.threshold_ratio:.8f} m",
        *(f"warning: {text}" for text in model.warnings),
    )


def _say_sources(survey: "Survey", path: str) -> None:
    say(f"{path}: {len(survey.streams) or 'no'} pose sources")
    for source, stream in survey.streams.items():
        say(
            f"  {source}  ({stream.type_name})",
            f"    {stream.count} poses at {stream.rate:.1f} Hz in frame "
            f"{', '.join(map(repr, stream.frames))}, stamps {stream.first / SECOND:.3f} to "
            f"{stream.last / SECOND:.3f} s"
            if survey.has_stamps
            else f"    {stream.count} poses without stamps, which pair by index",
            f"    the first is {' '.join(f'{value:.6f}' for value in stream.first_pose)}",
        )
    if survey.other_topics:
        say(
            "other topics:",
            *(f"  {topic}  ({name})" for topic, name in survey.other_topics.items()),
        )
    if survey.is_bag and survey.streams:
        estimate, truth = survey.likely_pair()
        command = ["ros-adds", "eval", f"./{path}" if path[0] == "-" else path, "--model", "MODEL"]
        command += ["--estimate", estimate, "--ground-truth", truth, "--out", "results"]
        say(
            "To score it, put in your model and check which source is which:",
            f"  {shlex.join(command)}",
        )
