"""Tells what an earlier run wrote from a user's own file of the same name."""

import json
from collections.abc import Callable
from pathlib import Path

from ros_adds.errors import InputError
from ros_adds.formats.results.columns import BOP_IDENTITY, Columns
from ros_adds.metrics.table import METRICS

FRAMES, SUMMARY, DRAWING, REPORT = "frames.csv", "summary.json", "drawing.json", "report.html"
SCRATCH = ".partial-"  # starts the name of a folder whose files are not yet whole
_HEAD_BYTES = 1 << 16
_LARGEST_JSON = 64 << 20


def check_folder(folder: Path) -> None:
    """Refuse a folder in which writing results would lose a file."""
    checks: dict[str, Callable[[Path], bool]] = {
        SUMMARY: lambda path: {"format_version", "config", "overall"} <= _json(path).keys(),
        FRAMES: _is_frames,
        DRAWING: _is_drawing,
        REPORT: _is_page,
    }
    for name, is_ours in checks.items():
        _check(folder / name, is_ours)
    if (folder / SUMMARY).exists() and _json(folder / SUMMARY).get("live"):
        raise InputError(
            f"{folder} holds a recording of the node, which cannot be made again. Choose another "
            "--out."
        )


def check_page(path: Path) -> None:
    _check(path, _is_page)


def check_start(path: Path, mark: str, *, anywhere: bool = False) -> None:
    """For a file that is ours if it has this text near its start, or `anywhere`."""
    _check(
        path,
        lambda _: mark.encode() in path.read_bytes() if anywhere else mark in _head(path)[:200],
    )


def _check(path: Path, is_ours: Callable[[Path], bool]) -> None:
    if path.exists() and not (path.is_file() and (not path.stat().st_size or is_ours(path))):
        raise InputError(
            f"{path} was not written by ros-adds, and would be replaced. Move it, or choose "
            "another --out."
        )


def _head(path: Path) -> str:
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.read(_HEAD_BYTES)


def _json(path: Path) -> dict[str, object]:
    try:
        content = json.loads(path.read_bytes()) if path.stat().st_size < _LARGEST_JSON else None
    except (ValueError, RecursionError):
        return {}
    return content if isinstance(content, dict) else {}


def _is_frames(path: Path) -> bool:
    header = set(_head(path).partition("\n")[0].split(","))
    return any(
        set(Columns((), identity).error_names)
        <= header
        <= set(Columns(list(METRICS), identity).names)
        for identity in ((), BOP_IDENTITY)
    )


def _is_drawing(path: Path) -> bool:
    objects = _json(path).values()
    return bool(objects) and all(
        isinstance(each, dict) and each.keys() >= {"points", "worst", "median"} for each in objects
    )


def _is_page(path: Path) -> bool:
    head = _head(path)
    return ": pose accuracy</title>" in head and "content=\"default-src 'none';" in head
