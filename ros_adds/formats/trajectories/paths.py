"""Tells a source that is a file from a topic."""

import re
from pathlib import Path

from ros_adds.settings.values import still_pose
from ros_adds.streams.messages import Source

MATRIX_SUFFIXES = (".txt", ".csv", ".npy")


def file_source(text: str, folder: Path = Path()) -> Source | None:
    """`FILE` or `FILE:NAME` from that folder, with the path as its topic. No topic holds a dot."""
    if "\0" in text or still_pose(text):
        return None
    if _holds_poses(folder / text):
        return Source(text)
    source = Source.parse(text)
    is_file = re.search(r"\.[A-Za-z]\w*$|^\.\.?/", source.topic) or _holds_poses(
        folder / source.topic
    )
    return source if is_file else None


def matrix_files(folder: Path) -> list[Path]:
    files = (each for each in folder.iterdir() if each.suffix.lower() in MATRIX_SUFFIXES)
    return sorted(each for each in files if not each.name.startswith("."))


def _holds_poses(path: Path) -> bool:
    try:
        return path.is_file() or (path.is_dir() and bool(matrix_files(path)))
    except OSError:  # such as a name that is too long
        return False
