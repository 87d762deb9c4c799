"""Gives a file or folder of poses to the right reader."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ros_adds.formats.tables import Table
from ros_adds.formats.trajectories.exports import read_export
from ros_adds.formats.trajectories.matrices import (
    ARRAY_SUFFIXES,
    read_arrays,
    read_folder,
    read_stacked,
)
from ros_adds.formats.trajectories.text_table import EXPECTED, read_table
from ros_adds.streams.messages import Poses


def read_trajectory(
    path: Path, damage: list[str], columns: Sequence[str] | None = None
) -> Iterator[Poses]:
    """A row of zeros, NaN or blanks comes out as an unusable pose, like any other message."""
    if path.is_dir():
        return read_folder(path)
    if path.suffix.lower() in ARRAY_SUFFIXES:
        return read_arrays(path)
    if export := read_export(path, damage):
        return export
    table = Table(path, EXPECTED)
    if table.width == 4 and not (table.header or columns):
        return read_stacked(table)
    return read_table(table, columns, damage)
