"""4x4 matrices: in a folder of files, stacked in a text file, or in NumPy's files."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from ros_adds.errors import InputError, listing
from ros_adds.formats.tables import Table
from ros_adds.formats.trajectories import rotations
from ros_adds.formats.trajectories.text_table import guess_tick, index_in
from ros_adds.geometry.matrices import Floats
from ros_adds.geometry.pose import Pose
from ros_adds.streams.messages import Detection, Poses

ARRAY_SUFFIXES = (".npy", ".npz")
SHAPES = [(4, 4), (3, 4), (16,), (12,)]
_INDICES = r"((frame|image|im|img)_?)?(ids?|idx|index|indices|numbers?)|frames?"
_TIMES = r"(time_?)?stamps?(_n?s)?|times?|t"


def matrix_files(folder: Path) -> list[Path]:
    files = (each for each in folder.iterdir() if each.suffix.lower() in (".txt", ".csv", ".npy"))
    return sorted(each for each in files if not each.name.startswith("."))


def read_folder(folder: Path) -> Iterator[Poses]:
    """Other files, such as cam_K.txt, may lie beside numbered ones."""
    files = matrix_files(folder)
    files = [each for each in files if re.search(r"\d", each.stem)] or files
    if not files:
        raise InputError(f"{folder} holds no .txt, .csv or .npy file with a 4x4 matrix.")
    return by_name([each.stem for each in files], [_alone(_numbers(f), f) for f in files])


def read_stacked(table: Table) -> Iterator[Poses]:
    numbers = _table_numbers(table)
    if len(numbers) % 4 and len(numbers) != 3:
        raise InputError(f"{table.path} has {len(numbers)} rows of 4 numbers, so no 4x4 matrices.")
    return _stacks({"": numbers.reshape(-1, min(len(numbers), 4), 4)}, None, table.path)


def read_arrays(path: Path) -> Iterator[Poses]:
    """A stack, or in .npz one for each body with `stamps` beside them, or one matrix a frame."""
    arrays = _load(path)
    times = next((name for name in arrays if re.fullmatch(_TIMES, name.lower())), None)
    stacks = {n: each for n, each in arrays.items() if each.shape[1:] in SHAPES and len(each)}
    single = {name: each for name, each in arrays.items() if each.shape in SHAPES[:2]}
    if single and not stacks:
        return by_name(list(single), [_alone(each, path) for each in single.values()])
    if not stacks:
        found = listing(f"{name} {each.shape}".strip() for name, each in arrays.items())
        raise InputError(f"{path} holds no Nx4x4 array of poses, but: {found}.")
    rows = _stacks(stacks, arrays[times].ravel().tolist() if times else None, path)
    numbers = next(
        (each for name, each in arrays.items() if re.fullmatch(_INDICES, name.lower())), None
    )
    if times or numbers is None:
        return rows
    if numbers.shape != next(iter(stacks.values())).shape[:1]:
        raise InputError(f"{path} has not as many frame numbers as poses.")
    return (replace(row, index=index_in(str(k))) for row, k in zip(rows, numbers, strict=True))


def _stacks(stacks: dict[str, Floats], times: list[Any] | None, path: Path) -> Iterator[Poses]:
    lengths = {len(each) for each in stacks.values()} | ({len(times)} if times else set())
    if len(lengths) > 1 or not np.isfinite(times or 0).all():
        raise InputError(f"{path}: its arrays differ in length, or a stamp is not a number.")
    tick = guess_tick(times, path) if times else 0
    for index in range(lengths.pop()):
        stamp = round(Decimal(str(times[index])) * tick) if times else 0
        found = [
            Detection(name, "", stamp, pose_in(each[index], f"{path}, matrix {index}"))
            for name, each in stacks.items()
        ]
        yield Poses(stamp, found, index=None if times else str(index))


def by_name(names: Sequence[str], frames: Sequence[Poses]) -> Iterator[Poses]:
    """A name's last number is a stamp if it is a Unix time, and otherwise an index."""
    joined = [re.sub(r"(?<=\d{10})[_-](?=\d{9}\b)", ".", name) for name in names]  # sec, nanosec
    numbers = [(re.findall(r"\d+(?:\.\d+)?", name) or [""])[-1] for name in joined]
    if not all(numbers) or len(set(map(Decimal, numbers))) < len(numbers):
        yield from (replace(each, index=name) for name, each in zip(names, frames, strict=True))
        return
    values = sorted(zip(map(Decimal, numbers), frames, strict=True), key=lambda each: each[0])
    ticks = (
        tick for tick in (1, 10**3, 10**6, 10**9) if 10**18 <= values[0][0] * tick < 3 * 10**18
    )
    tick = next(ticks, 0)
    if not tick and values[0][0] >= 10**9:
        tick = 1
    elif not tick and "." in numbers[0]:
        tick = 10**9
    for value, frame in values:
        stamp = round(value * tick)
        found = [replace(each, stamp=stamp) for each in frame.detections]
        yield replace(frame, stamp=stamp, detections=found, index=None if tick else str(value))


def _alone(numbers: Floats, origin: object) -> Poses:
    return Poses(0, [Detection("", "", 0, pose_in(numbers, origin))])


def pose_in(numbers: Floats, origin: object) -> Pose:
    try:
        if numbers.squeeze().shape not in SHAPES:
            raise ValueError(f"its shape is {numbers.shape}")
        entries: list[float] = numbers.astype(float).ravel().tolist()
        qx, qy, qz, qw = rotations.matrix(entries[:3] + entries[4:7] + entries[8:11])
        if sum(map(abs, entries[12:15])) > 1e-4:
            raise ValueError("its last row is not 0 0 0 1, so it may be transposed")
    except ValueError as error:
        raise InputError(f"{origin} is no 4x4 matrix of a pose: {error}.") from None
    return entries[3], entries[7], entries[11], qx, qy, qz, qw


def _numbers(file: Path) -> Floats:
    if file.suffix.lower() == ".npy":
        return _load(file)[""]
    return _table_numbers(Table(file, "the numbers of a 4x4 matrix"))


def _table_numbers(table: Table) -> Floats:
    parts = [np.transpose(list(b.numbers.values())) for b in table.blocks(range(table.width))]
    if table.cut_off:
        raise table.error("the file ends there")
    return np.concatenate(parts)


def _load(path: Path) -> dict[str, Floats]:
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            arrays = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except (ValueError, EOFError, BadZipFile, MemoryError) as error:
        raise InputError(f"{path} cannot be read: {error!s:.100}. Save plain arrays.") from None
    return {name: each for name, each in arrays.items() if each.dtype.kind in "fiu"}
