"""What Motive, Vicon Tracker or Nexus, and Qualisys export: a row for each frame of all bodies."""

import csv
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from itertools import islice, pairwise
from pathlib import Path
from typing import NamedTuple

from ros_adds.errors import InputError
from ros_adds.formats.cells import is_number, unit_of, with_point
from ros_adds.formats.tables import lines_of
from ros_adds.formats.trajectories import rotations
from ros_adds.formats.trajectories.rotations import ANGLE_UNITS, PoseColumns
from ros_adds.settings.schema import UNITS
from ros_adds.streams.messages import Detection, Poses
from ros_adds.timing import SECOND

Rows = Iterator[list[str]]
_LINES_SEARCHED = 20
_QUALISYS_VALUES = 16  # position, Euler angles, residual, and a matrix by columns


class Take(NamedTuple):
    bodies: dict[str, PoseColumns]
    frames: Iterator[tuple[Decimal, list[str]]]  # seconds, and the row


def read_export(path: Path, damage: list[str]) -> Iterator[Poses] | None:
    """None for any other file."""
    for _, line in islice(lines_of(path), _LINES_SEARCHED):
        for maker, (signature, read) in _EXPORTS.items():
            if match := re.match(rf'[\s"]*(?:{signature})[ "]*([,;\t|])', line, re.IGNORECASE):
                return _poses(path, match[1], maker, read, damage)
    return None


def _poses(
    path: Path, separator: str, maker: str, read: Callable[[Rows], Take], damage: list[str]
) -> Iterator[Poses]:
    number, line = 0, ""

    def rows() -> Rows:
        nonlocal number, line
        for number, line in lines_of(path):  # noqa: B007 (the error below names it)
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            if any(cells := [with_point(cell.strip()) for cell in cells]) and line[0] != "#":
                yield cells

    has_begun = False
    try:
        take = read(rows())
        if not take.bodies:
            raise ValueError("it holds no rigid body with a rotation, so export those")
        width = max(max(body.columns) for body in take.bodies.values()) + 1
        unit, has_begun = next(iter(take.bodies.values())).unit, True
        for seconds, row in take.frames:
            if len(row) < width and not line.endswith("\n"):
                raise ValueError("it is cut")
            stamp, cells = round(seconds * SECOND), row + [""] * (width - len(row))
            found = [Detection(name, "", stamp, b.pose(cells)) for name, b in take.bodies.items()]
            yield Poses(stamp, found, unit=unit)
    except (ValueError, LookupError, ArithmeticError, StopIteration, csv.Error) as error:
        if has_begun and not line.endswith("\n"):
            damage.append(f"{path} ends in the middle of line {number}.")
            return
        cause = error if isinstance(error, ValueError) else "its layout is not the usual one"
        raise InputError(
            f"{path}, line {number}, is not as {maker} exports it: {cause!s:.200}. "
            "Export it again, or mend it."
        ) from None


def _until(rows: Rows, first_cell: str) -> list[list[str]]:
    """The rows up to and with the next that starts so."""
    taken = []
    for row in rows:
        taken.append(row)
        if row[0].lower() == first_cell:
            return taken
        del taken[:-_LINES_SEARCHED]
    raise ValueError(f"no row starts with '{first_cell}'")


def _motive(rows: Rows) -> Take:
    """Its Euler angles are in degrees, each about an axis that the earlier ones have turned."""
    about = dict(pairwise(cell.lower() for cell in _until(rows, "format version")[-1]))
    kinds, names, *_, quantities, axes = _until(rows, "frame")
    places: dict[str, dict[str, int]] = {}
    for column, cells in enumerate(zip(kinds, names, quantities, axes, strict=False)):
        kind, name, quantity, axis = cells
        if kind.lower() == "rigid body":
            own = places.setdefault(name, {})
            if own.setdefault(f"{quantity} {axis}".lower(), column) != column:
                raise ValueError(f"two bodies are named {name}")
    if lacking := [key for key in ("Rotation Type", "Length Units") if key.lower() not in about]:
        raise ValueError(
            f"its first line lacks {' and '.join(f'`{key}`' for key in lacking)}. Add what you "
            "know there, as in `Rotation Type,XYZ,Length Units,Millimeters`"
        )
    order, unit = about["rotation type"], UNITS[unit_of(about["length units"])]
    rotation: rotations.Rotation
    if order == "quaternion":
        order, rotation = "xyzw", rotations.quaternion
    elif sorted(order) == [*"xyz"]:
        rotation = rotations.euler(f"r{order}", ANGLE_UNITS["deg"])
    else:
        raise ValueError(f"its rotation type is {order}")
    wanted = [f"position {axis}" for axis in "xyz"] + [f"rotation {axis}" for axis in order]
    bodies = {n: PoseColumns([at[k] for k in wanted], rotation, unit) for n, at in places.items()}
    return Take(bodies, ((Decimal(row[1]), row) for row in rows))


def _vicon(rows: Rows) -> Take:
    """Of its sections, such as Devices and Trajectories, the first with rotations is read."""
    axes: list[str] = []
    while not {"rx", "tx"} <= set(axes):
        try:
            *_, rate, labels, header = _until(rows, "frame")
        except ValueError:
            return Take({}, iter(()))
        axes = [cell.lower() for cell in header]
    units, bodies = [unit_of(cell) for cell in next(rows)], {}
    rotation: rotations.Rotation
    starts = [column for column, label in enumerate(labels) if label]
    for start, end in pairwise([*starts, len(axes)]):
        at, label = {axes[k]: k for k in range(start, end)}, labels[start]
        if "rx" not in at or "tx" not in at or label.lower().startswith("local"):
            continue
        order, rotation = "xyzw", rotations.quaternion
        if "rw" not in at:
            order, angle = "xyz", ANGLE_UNITS[units[at["rx"]]]
            if re.search(r"\b(euler|xyz)\b.*:", label, re.IGNORECASE):
                raise ValueError("it holds Euler angles, so choose helical ones or quaternions")
            rotation = rotations.rotation_vector(angle)
        prefix = r"(?i)^global angle *(\(.*?\))? *"
        subject, _, segment = re.sub(prefix, "", label).partition(":")
        columns = [at[f"t{axis}"] for axis in "xyz"] + [at[f"r{axis}"] for axis in order]
        name = subject if segment in ("", subject) else f"{subject}:{segment}"
        bodies[name] = PoseColumns(columns, rotation, UNITS[units[at["tx"]]])

    def frames() -> Iterator[tuple[Decimal, list[str]]]:
        for row in rows:
            if not is_number(row[0]) and not any(row[1:]):  # the next section's title
                return
            yield (Decimal(row[0]) - 1) / Decimal(rate[0]), row

    return Take(bodies, frames())


def _qualisys(rows: Rows) -> Take:
    """The columns of frame and time are optional. A hidden body is all zeros."""
    about = {row[0].upper(): list(filter(None, row[1:])) for row in _until(rows, "body_names")}
    names, rate = about["BODY_NAMES"], Decimal(about["FREQUENCY"][0])
    count, own = _QUALISYS_VALUES * len(names), [0, 1, 2, 7, 10, 13, 8, 11, 14, 9, 12, 15]
    bodies = {
        name: PoseColumns([_QUALISYS_VALUES * k + each for each in own], rotations.matrix, 0.001)
        for k, name in enumerate(names)
    }

    def frames() -> Iterator[tuple[Decimal, list[str]]]:
        index = 0
        for row in rows:
            values = ["nan" if cell.upper() == "NULL" else cell for cell in row if cell]
            if index or is_number(values[0]):
                if len(values) - count not in (0, 2, 3):
                    raise ValueError(f"it has {len(values)} values for {len(names)} bodies")
                yield Decimal(values[1]) if len(values) > count else index / rate, values[-count:]
                index += 1

    return Take(bodies, frames())


_EXPORTS: dict[str, tuple[str, Callable[[Rows], Take]]] = {
    "Motive": (r"Format Version|.*\WRigid Body(?=\W+Rigid Body)", _motive),
    "Vicon": (r'Frame(?=[ "]*[,;\t|][ "]*Sub Frame)', _vicon),
    "Qualisys": ("NO_OF_FRAMES", _qualisys),
}
