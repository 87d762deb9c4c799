"""Reads Wavefront OBJ. trimesh would drop the unused vertices, which show that a file was cut."""

import re
from array import array
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ros_adds.geometry.matrices import Floats


def read_obj(path: Path) -> tuple[Floats, NDArray[np.intp], None]:
    text = re.sub(r"\\\n", " ", path.read_text("utf-8-sig", "replace"))
    coordinates, triangles = array("d"), array("q")
    for line in text.split("\n"):
        kind, *words = line.partition("#")[0].split() or [""]
        if kind not in ("v", "f"):
            continue
        try:
            if kind == "v":
                x, y, z = map(float, words[:3])
                coordinates.extend((x, y, z))
            else:
                triangles.extend(_fan(words, len(coordinates) // 3))
        except ValueError:
            raise ValueError(f"the line {line!r:.80} is cut short or malformed") from None
    if not triangles:
        raise ValueError("it has no faces, as if cut short (bare points belong in PLY or XYZ)")
    return np.reshape(coordinates, (-1, 3)), np.array(triangles, np.intp).reshape(-1, 3), None


def _fan(words: list[str], vertices: int) -> list[int]:
    """A face's triangles. A negative index counts back from the `vertices` so far."""
    indices = [int(word.partition("/")[0]) for word in words]
    if len(words) < 3 or 0 in indices or words[0].count("/") != words[-1].count("/"):
        raise ValueError
    corners = [k + vertices if k < 0 else k - 1 for k in indices]
    return [k for n in range(2, len(corners)) for k in (corners[0], corners[n - 1], corners[n])]
