"""Gives a file or folder of poses to the right reader."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from ros_adds.errors import InputError
from ros_adds.formats.tables import Table
from ros_adds.formats.trajectories.exports import read_export
from ros_adds.formats.trajectories.matrices import (
    ARRAY_SUFFIXES,
    read_arrays,
    read_folder,
    read_stacked,
)
from ros_adds.formats.trajectories.paths import file_source
from ros_adds.formats.trajectories.text_table import EXPECTED, read_table
from ros_adds.geometry.pose import is_usable, normalised
from ros_adds.settings.config import Config
from ros_adds.settings.schema import UNITS
from ros_adds.streams.messages import Poses, Sample


def read_trajectory(
    path: Path, damage: list[str], columns: Sequence[str] | None = None
) -> Iterator[Poses]:
    """A row of zeros, NaN or blanks comes out as an unusable pose, like any other message."""
    return _read(path, damage, columns, as_samples=False)


def read_samples(
    path: Path, damage: list[str], columns: Sequence[str] | None = None
) -> Iterator[Poses | Sample]:
    """The same, but a table of one body gives the lighter record."""
    return _read(path, damage, columns, as_samples=True)


def _read(
    path: Path, damage: list[str], columns: Sequence[str] | None, *, as_samples: bool
) -> Iterator[Any]:
    if path.is_dir():
        return read_folder(path)
    if path.suffix.lower() in ARRAY_SUFFIXES:
        return read_arrays(path)
    if export := read_export(path, damage):
        return export
    table = Table(path, EXPECTED)
    if table.width == 4 and not (table.header or columns):
        return read_stacked(table)
    return read_table(table, columns, damage, as_samples=as_samples)


def settle_still_objects(config: Config) -> None:
    """Where the ground truth is a file of one row, its pose takes the file's place."""
    for name, settings in config.objects.items():
        source = file_source(settings.ground_truth)
        if source is None or not (path := Path(source.topic)).exists():
            continue
        damage: list[str] = []
        rows = list(islice(read_trajectory(path, damage, settings.ground_truth_columns), 2))
        if len(rows) != 1 or damage:
            continue
        row = rows[0].in_unit(UNITS.get(settings.ground_truth_units, rows[0].unit))
        poses = [each.pose for each in row.detections if source.name in (None, each.name)]
        if len(poses) != 1 or not is_usable(poses[0]):
            raise InputError(f"{source} has one row, which does not give exactly one valid pose.")
        pose = " ".join(map(repr, normalised(poses[0])))
        config.objects[name] = replace(settings, ground_truth=pose, ground_truth_units="m")
