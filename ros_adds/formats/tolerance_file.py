"""A learned tolerance as a parameters file."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from ros_adds.errors import InputError
from ros_adds.formats.files import write_whole

_HEAD = [
    "# Written by ros-adds tolerance. Pass it with --config or --params-file.",
    "# Metres along x, y and z of grasp_pose, and then degrees about them.",
    "/**:",
    "  ros__parameters:",
]
_WRITTEN = ("tolerance", "tolerance_centre", "grasp_pose")


def check_replaceable(path: Path) -> None:
    """An earlier tolerance may be replaced, but not one to which a person added settings."""
    if not path.exists():
        return
    with path.open(encoding="utf-8", errors="replace") as file:
        lines = file.read(1_000_000).splitlines()
    settings = [line.strip() for line in lines[len(_HEAD) :]]
    keys = [line.partition(": [")[0].strip('"') for line in settings if line and line[0] != "#"]
    if lines and (lines[0] != _HEAD[0] or any(k.rpartition(".")[2] not in _WRITTEN for k in keys)):
        raise InputError(
            f"{path} holds something else than a learned tolerance. Choose another --out."
        )


def write_tolerance(
    path: Path, settings: Mapping[str, Iterable[float]], remarks: Iterable[str]
) -> None:
    """The keys are SETTING or NAME.SETTING."""
    lines = [*_HEAD, *(f"    # {json.dumps(text, ensure_ascii=False)[1:-1]}" for text in remarks)]
    for key, values in settings.items():
        quoted = json.dumps(key, ensure_ascii=False) if "." in key else key
        # rcl wants a point in every number of a list, and YAML 1.1 reads 1e-05 as text.
        lines.append(f"    {quoted}: [{', '.join(f'{value:.9f}' for value in values)}]")
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, "\n".join(lines) + "\n")
