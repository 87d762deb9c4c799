"""BOP's models_info.json, which gives lengths in millimetres."""

from pathlib import Path
from typing import Any

import numpy as np

from ros_adds.errors import InputError
from ros_adds.formats.files import json_file
from ros_adds.geometry.symmetry import Symmetry

WHAT = "a BOP models_info.json"


def read_symmetry(path: Path, object_id: str) -> Symmetry:
    with json_file(path, WHAT) as objects:
        if object_id.lstrip("0") not in objects:
            raise InputError(
                f"symmetry must name an object of {path}, as in {path.name}:ID. "
                f"It has {', '.join(objects):.200}."
            )
        return symmetry_of(objects[object_id.lstrip("0")])


def symmetry_of(entry: dict[str, Any]) -> Symmetry:
    discrete = np.array([np.eye(4).ravel(), *entry.get("symmetries_discrete", [])], float)
    discrete = discrete.reshape(-1, 4, 4)
    discrete[:, :3, 3] /= 1000
    lines = np.array(
        [[s["axis"], s["offset"]] for s in entry.get("symmetries_continuous", [])], float
    )
    lines = lines.reshape(-1, 2, 3)
    sizes = np.linalg.norm(lines[:, 0], axis=1)
    if not (np.isfinite(discrete).all() and np.isfinite(lines).all() and sizes.all()):
        raise ValueError("a symmetry holds NaN or an axis of zero length")
    axes = [(axis / size, point / 1000) for (axis, point), size in zip(lines, sizes, strict=True)]
    return Symmetry(discrete, axes)
