"""The model at both poses, as dots."""

from typing import NamedTuple

import numpy as np

from ros_adds.geometry.matrices import matrix, placed
from ros_adds.geometry.pose import Pose


class Sketch(NamedTuple):
    views: list[list[str]]  # along z and along y: SVG paths of dots for the truth and the estimate
    bar: int  # the length of the scale, in the drawing's units
    millimetres: float  # and in the world's


def sketch(points: list[list[float]], *poses: Pose) -> Sketch:
    clouds = np.array([placed(matrix(pose), np.array(points)) for pose in poses])
    low, high = clouds.min(axis=(0, 1)), clouds.max(axis=(0, 1))
    size = max(np.max(high - low), 1e-9)
    dots = np.rint(200 + 350 * (clouds - (low + high) / 2) / size).astype(int)
    dots[..., 2] = 400 - dots[..., 2]
    views = [
        ["".join(f"M{x} {y}h0" for x, y in cloud[:, axes].tolist()) for cloud in dots]
        for axes in ([0, 1], [0, 2])
    ]
    power = 10 ** np.floor(np.log10(size / 3))
    metres = max(step * power for step in (1, 2, 5) if step * power <= size / 2.99)
    return Sketch(views, round(350 * metres / size), 1000 * metres)
