"""Poses by frame in YAML or JSON: as BOP and LINEMOD keep them, or as plain matrices."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from ros_adds.errors import InputError
from ros_adds.formats.trajectories.matrices import SHAPES, by_name, pose_in
from ros_adds.geometry.matrices import Floats
from ros_adds.streams.messages import Detection, Poses

FORMATS = {".yaml": "YAML", ".yml": "YAML", ".json": "JSON"}
_LARGEST = {"YAML": 20_000_000, "JSON": 200_000_000}  # bytes
_DEEPEST, _MOST_ENTRIES = 5, 2_000_000
_BOP_UNIT = 0.001
_WAY_IN = (
    "It reads `cam_R_m2c` and `cam_t_m2c` by frame, or a 4x4 matrix by frame. Save any other "
    "layout as a table with the header `stamp x y z qx qy qz qw`."
)


class _Entry(NamedTuple):
    keys: tuple[str, ...]  # that lead to it
    matrix: Floats | None  # None for a frame without a pose
    name: str | None = None  # which only BOP's entries have


def read_document(path: Path) -> Iterator[Poses]:
    """The first level with several keys holds the frames, and one below it the bodies' names."""
    kind = FORMATS[path.suffix.lower()]
    try:
        if path.stat().st_size > _LARGEST[kind]:
            raise ValueError(f"it is over {_LARGEST[kind] // 10**6} MB")
        text = path.read_text(encoding="utf-8-sig")
        # With any other loader, the frame 0010 would be the octal number 8.
        content = json.loads(text) if kind == "JSON" else yaml.load(text, yaml.BaseLoader)
        entries = list(islice(_entries(content, ()), _MOST_ENTRIES + 1))
        if len(entries) > _MOST_ENTRIES:
            raise ValueError(f"it has over {_MOST_ENTRIES:,} entries")
        frames = _frames(entries, path)
    except (ValueError, TypeError, RecursionError, yaml.YAMLError) as error:
        cause = " ".join(str(error).split())
        raise InputError(
            f"{path} is {kind} that ros_adds cannot read: {cause:.200}. {_WAY_IN}"
        ) from None
    return by_name(list(frames), list(frames.values()))


def _frames(entries: list[_Entry], path: Path) -> dict[str, Poses]:
    depths = {
        len(keys) - (name is not None) for keys, matrix, name in entries if matrix is not None
    }
    if len(depths) != 1:
        raise ValueError("its poses lie at different levels" if depths else "it holds no pose")
    depth = depths.pop()
    several = (k for k in range(depth) if len({each.keys[: k + 1] for each in entries}) > 1)
    level = next(several, max(depth - 1, 0))
    if depth - level > (1 if any(each.name is not None for each in entries) else 2):
        raise ValueError("it holds several scenes, so save each in a file of its own")
    frames: dict[str, Poses] = {}
    for keys, matrix, name in entries:
        key = keys[level] if len(keys) > level else "0"
        frame = frames.setdefault(key, Poses(0, [], unit=1.0 if name is None else _BOP_UNIT))
        if matrix is not None:
            body = ":".join(keys[level + 1 :]) if name is None else name
            frame.detections.append(
                Detection(body, "", 0, pose_in(matrix, f"{path}, frame {key},"))
            )
    bodies = {each.name for frame in frames.values() for each in frame.detections}
    if depth - level == 2 and len(bodies) > len(frames):
        raise ValueError("it is unclear whether its outer keys are frames or bodies")
    return frames


def _entries(value: Any, keys: tuple[str, ...]) -> Iterator[_Entry]:
    if isinstance(value, dict) and {"cam_R_m2c", "cam_t_m2c"} <= value.keys():
        turn, place = _numbers(value["cam_R_m2c"]), _numbers(value["cam_t_m2c"])
        matrix = np.c_[np.reshape(turn, (3, 3)), np.reshape(place, 3) * _BOP_UNIT]
        yield _Entry(keys, matrix, f"{value.get('obj_id', '')!s:.100}")
    elif _is_matrix(value):
        yield _Entry(keys, _numbers(value))
    elif value in (None, "", "null", "~", [], {}):
        yield _Entry(keys, None)
    elif isinstance(value, dict | list) and len(keys) < _DEEPEST:
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _entries(inner, (*keys, str(key)))
    else:
        raise ValueError(f"{'.'.join(keys) or 'its content'} is no pose")


def _is_matrix(value: Any) -> bool:
    if not (isinstance(value, list) and value) or isinstance(value[0], dict):
        return False
    if not isinstance(value[0], list):
        return (len(value),) in SHAPES
    return (len(value), len(value[0])) in SHAPES and not isinstance(value[0][0], list | dict)


def _numbers(value: Any) -> Floats:
    """Two levels at most, since aliases can nest a small file very deeply."""
    rows = [[float(x) for x in row] if isinstance(row, list) else float(row) for row in value]
    return np.array(rows)
