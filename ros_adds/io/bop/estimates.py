"""BOP result files: scene_id,im_id,obj_id,score,R,t,time."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ros_adds.core.errors import InputError
from ros_adds.core.transforms import Floats

Key = tuple[int, int, int]  # scene, image, object

_COLUMNS = ["scene_id", "im_id", "obj_id", "score", "r", "t"]


def bop_pose(rotation: Any, millimetres: Any) -> Floats:
    """The matrix as given: published scores depend on its not being made orthonormal."""
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = np.reshape(rotation, (3, 3)), np.reshape(millimetres, 3) / 1000
    return pose


def read_estimates(paths: Sequence[Path]) -> dict[Key, list[Floats]]:
    """One method's poses, by falling score. Several files are parts of one result."""
    found: dict[Key, list[tuple[float, Floats]]] = defaultdict(list)
    origins: dict[Key, Path] = {}
    for path in {path.resolve(): path for path in paths}.values():
        for key, score, pose in _rows(path):
            if origins.setdefault(key, path) != path:
                raise InputError(
                    f"{origins[key]} and {path} both estimate object {key[2]} in scene {key[0]}, "
                    f"image {key[1]}. Score each method by itself, and compare the folders with "
                    "`ros-adds report`."
                )
            if np.abs(pose).max() < 1e9:  # NaN is no estimate
                found[key].append((score, pose))
    return {
        key: [p for _, p in sorted(own, key=lambda each: -each[0])] for key, own in found.items()
    }


def _rows(path: Path) -> Iterator[tuple[Key, float, Floats]]:
    began = False
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            # Where another mark separates the cells, a comma between digits is a decimal one.
            if re.search(r"[;\t]", line) and not re.match(r'\s*"?\d+"?\s*,', line):
                line = line.replace(",", ".")
            cells = re.findall(r"[^\s,;|\"'\[\]]+", line.lower().replace("−", "-"))
            is_title = not began and not (len(cells) > 9 or "scene_id" in cells)
            if not cells or cells[:6] == _COLUMNS or cells[0].startswith("#") or is_title:
                continue
            try:
                values = [float(cell) for cell in cells]
                if (
                    len(values) not in (16, 17)
                    or any(v % 1 for v in values[:3])
                    or np.isnan(values[3])
                ):
                    raise ValueError
            except ValueError:
                raise InputError(
                    f"{path}, line {number}: expected scene_id,im_id,obj_id,score,R,t,time with "
                    f"nine numbers in R and three in t, but found {line.strip()!r:.100}."
                ) from None
            began = True
            key = (int(values[0]), int(values[1]), int(values[2]))
            yield key, values[3], bop_pose(values[4:13], values[13:16])
    if not began:
        raise InputError(f"{path} holds no estimates in the BOP format, as UTF-8 text.")
