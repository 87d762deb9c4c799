"""Gives a file or folder of poses to the right reader."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ros_adds.errors import InputError
from ros_adds.formats.tables import Table
from ros_adds.formats.trajectories.documents import FORMATS, read_document
from ros_adds.formats.trajectories.exports import read_export
from ros_adds.formats.trajectories.matrices import (
    ARRAY_SUFFIXES,
    read_arrays,
    read_folder,
    read_stacked,
)
from ros_adds.formats.trajectories.text_table import EXPECTED, read_table, side_by_side
from ros_adds.streams.batches import PoseTable, row_by_row
from ros_adds.streams.messages import Poses

_UNREAD = {
    **dict.fromkeys((".xlsx", ".xls", ".ods"), "a spreadsheet"),
    **dict.fromkeys((".pkl", ".pickle", ".pt"), "a pickle, which can run code"),
    **dict.fromkeys((".h5", ".hdf5"), "HDF5"),
    ".mat": "MATLAB's format",
    ".c3d": "C3D",
    ".tak": "Motive's take",
    ".parquet": "Parquet",
}


def read_bodies(
    path: Path, damage: list[str], columns: Mapping[str | None, Sequence[str] | None]
) -> Iterator[Poses | PoseTable]:
    """`columns` holds those of each body that is asked for, by its name."""
    if len(set(columns.values())) > 1:
        return side_by_side(
            [
                _only(name, _renamed(read_trajectory(path, damage, own, name), {"": name or ""}))
                for name, own in columns.items()
            ]
        )
    name, own = next(iter(columns.items()))
    rows = _read(path, damage, own, name)
    # A header is read in lower case.
    cased = {name.lower(): name for name in columns if name and name.lower() not in columns}
    return _renamed(rows, cased) if cased else rows


def _renamed(rows: Iterator[Poses | PoseTable], names: Mapping[str, str]) -> Iterator[Poses]:
    for row in row_by_row(rows):
        for each in row.detections:
            each.name = names.get(each.name, each.name)
        yield row


def _only(name: str | None, rows: Iterator[Poses]) -> Iterator[Poses]:
    """As transforms, so that one body's rows say nothing of another."""
    for row in rows:
        yield Poses(
            row.stamp, row.named(name) if name else row.detections, True, row.unit, row.index
        )


def read_trajectory(
    path: Path, damage: list[str], columns: Sequence[str] | None = None, name: str | None = None
) -> Iterator[Poses]:
    """A row of zeros, NaN or blanks comes out as an unusable pose, like any other message."""
    return row_by_row(_read(path, damage, columns, name))


def _read(
    path: Path, damage: list[str], columns: Sequence[str] | None, name: str | None
) -> Iterator[Poses | PoseTable]:
    if path.is_dir():
        return read_folder(path)
    if path.suffix.lower() in ARRAY_SUFFIXES:
        return read_arrays(path)
    if path.suffix.lower() in FORMATS:
        return read_document(path)
    if kind := _UNREAD.get(path.suffix.lower()):
        raise InputError(
            f"{path} is {kind}, and ros_adds does not read that. Save it as CSV, with the header "
            "`stamp x y z qx qy qz qw`."
        )
    if export := read_export(path, damage):
        return export
    table = Table(path, EXPECTED)
    if table.width == 4 and not (table.header or columns):
        return read_stacked(table)
    return read_table(table, columns, name, damage)
