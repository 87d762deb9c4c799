"""BOP result files: scene_id,im_id,obj_id,score,R,t,time."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ros_adds.errors import InputError
from ros_adds.formats.cells import cells_of
from ros_adds.formats.tables import lines_of
from ros_adds.geometry.matrices import Floats

Key = tuple[int, int, int]  # scene, image, object

_COLUMNS = ["sceneid", "imid", "objid", "score", "r", "t"]


def bop_pose(rotation: ArrayLike, millimetres: ArrayLike) -> Floats:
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
    places, began = list(range(len(_COLUMNS))), False
    for number, line in lines_of(path):
        cells = cells_of(line)
        names = [re.sub(r"[^a-z]", "", cell.lower()) for cell in cells]
        if set(_COLUMNS) <= set(names):
            places = [names.index(name) for name in _COLUMNS]
        elif cells and (began or len(cells) >= len(_COLUMNS)):  # else a title
            try:
                scene, image, item, score, rotation, shift = (cells[place] for place in places)
                key = int(scene), int(image), int(item)
                pose = bop_pose(np.array(rotation.split(), float), np.array(shift.split(), float))
                if np.isnan(float(score)):
                    raise ValueError
            except (ValueError, IndexError):
                raise InputError(
                    f"{path}, line {number}: expected scene_id,im_id,obj_id,score,R,t,time with "
                    f"nine numbers in R and three in t, but found {line.strip()!r:.100}."
                ) from None
            began = True
            yield key, float(score), pose
    if not began:
        raise InputError(f"{path} holds no estimates in the BOP format.")
