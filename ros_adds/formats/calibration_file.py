"""A calibration as a parameters file."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ros_adds.calibration.problem import TRANSFORMS
from ros_adds.errors import InputError
from ros_adds.formats.files import write_whole

_WRITTEN = (
    "time_offset",
    "time_drift",
    "time_reference",
    "camera_pose",
    "truth_error",
    *TRANSFORMS,
)
_TITLE = "# Written by ros-adds calibrate. Pass it with --config or --params-file."


class Entry(NamedTuple):
    key: str  # SETTING or NAME.SETTING
    value: str  # as YAML
    remark: str  # how well it is known


def check_replaceable(path: Path) -> None:
    """An earlier calibration may be replaced, but nothing that a person wrote."""
    if not path.exists():
        return
    with path.open(errors="replace") as file:
        lines = file.read(100_000).splitlines()
    keys = [line.partition(": ")[0].strip(' "') for line in lines[4:] if "#" not in line[:5]]
    if lines and (lines[0] != _TITLE or not all(key.endswith(_WRITTEN) for key in keys if key)):
        raise InputError(f"{path} holds something else than a calibration. Choose another --out.")


def write_calibration(path: Path, entries: Iterable[Entry]) -> None:
    lines = [_TITLE, "# Poses are x y z qx qy qz qw. A constant bias of the estimator is in them."]
    lines += ["/**:", "  ros__parameters:"]
    for key, value, remark in entries:
        quoted = json.dumps(key, ensure_ascii=False) if "." in key else key
        lines += [f"    # {remark}", f"    {quoted}: {value}"]
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, "\n".join(lines) + "\n")
