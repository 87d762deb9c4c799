"""Settings as command-line flags."""

import argparse
import math
import re
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NoReturn

from ros_adds.errors import InputError, suggestion
from ros_adds.settings import values
from ros_adds.settings.config import layered
from ros_adds.settings.schema import OBJECT_RULES, RULES

FOR_THE_NODE = (
    *("window", "window_frames", "min_recall", "min_frames", "max_age", "verify_at"),
    *("clock_difference", "record"),
)
FOR_FILES = ("estimate_columns", "ground_truth_columns", "pair_by_order")
FOR_SCORES = (
    *("miss_after", "expected_rate", "tolerance", "tolerance_centre", "grasp_pose", "metrics"),
    *("depth", "labels", "truth_error"),
)


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # so that -1e-3 is a value

    def error(self, message: str) -> NoReturn:
        unknown = re.search(
            r"(?:unrecognized arguments: .*?(--[\w.-]+)|invalid choice: '(.*?)')", message
        )
        known = [*self._option_string_actions, *(c for a in self._actions for c in a.choices or ())]
        hint = suggestion(unknown[1] or unknown[2], known) if unknown else ""
        raise InputError(f"{message}.{hint} See `{self.prog} --help`.")


def number(low: float, high: float, *, whole: bool = False) -> Callable[[str], object]:
    def parse(text: str) -> object:
        try:
            return values.number(low, high, whole=whole)(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(f"{error}, not {text!r}") from None

    return parse


def parse_with_settings(
    parser: Parser, arguments: list[str], unused: Collection[str] = ()
) -> tuple[argparse.Namespace, dict[str, Any], dict[str, Any]]:
    """The command's own options, the settings from --config files, and those from flags.

    The `unused` settings are taken too, so that one line of flags serves every command.
    """
    group = parser.add_argument_group("settings", "For one of several objects: --NAME.SETTING.")
    group.add_argument(
        "--config",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="A ROS parameters file, or an earlier summary.json. Later files and flags win.",
    )
    flags = {f"--{name.replace('_', '-')}": name for name in RULES}
    for argument in arguments:
        match = re.match(r"--([^=]+)\.([\w-]+)(=|$)", argument)
        if match and (name := match[2].replace("-", "_")) in OBJECT_RULES:
            flags[f"--{match[1]}.{match[2]}"] = f"{match[1]}.{name}"
    for flag, key in flags.items():
        rule = RULES[key.rpartition(".")[2]]
        default = (
            f" Default: {rule.default}." if isinstance(rule.default, str | int | float) else ""
        )
        group.add_argument(
            flag,
            dest=f"setting {key}",
            default=argparse.SUPPRESS,
            nargs="+" if rule.is_list else None,
            metavar="VALUE",
            help=argparse.SUPPRESS if key in unused else rule.description + default,
        )
    options = parser.parse_intermixed_args(arguments)
    from ros_adds.formats.settings_files import is_ros_parameter, read_settings

    given = {k.removeprefix("setting "): v for k, v in vars(options).items() if " " in k}
    in_files = layered(*map(read_settings, options.config))
    options.ros_parameters = {k: in_files.pop(k) for k in list(in_files) if is_ros_parameter(k)}
    return options, in_files, given


def add_span(parser: Parser) -> None:
    add, seconds = parser.add_argument, number(0, 1e9)
    begin = "begin this many seconds into the recording"
    add("--start", type=seconds, default=-math.inf, metavar="S", help=begin)
    add("--end", type=seconds, default=math.inf, metavar="S", help="and end at this many")


def check_span(span: tuple[float, float]) -> None:
    if span[0] >= span[1]:
        raise InputError(f"--end ({span[1]:g} s) must lie after --start ({span[0]:g} s).")
