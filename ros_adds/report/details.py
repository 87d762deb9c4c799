"""Where to look in a run: its worst stretches, and the model at both poses."""

from typing import NamedTuple

import numpy as np

from ros_adds.evaluation.rows import JUDGED, Status
from ros_adds.formats.results.frames import Frames
from ros_adds.geometry.matrices import matrix, placed
from ros_adds.geometry.pose import Pose

_STRETCHES = 5
_BRIDGED_FRAMES = 2


class Stretch(NamedTuple):
    start: float
    end: float
    stamp: int
    failed: int
    missed: int
    worst: float | None


def worst_stretches(frames: Frames) -> list[Stretch]:
    """The runs with most failed frames; a brief recovery does not end one."""
    failed = np.flatnonzero(frames.having(*JUDGED) & (frames.columns["correct"] == 0))
    if not len(failed):
        return []
    apart = np.diff(failed) > _BRIDGED_FRAMES + 1
    runs = sorted(np.split(failed, np.flatnonzero(apart) + 1), key=len, reverse=True)
    missed, errors = frames.having(Status.MISSED), frames.columns["adds_m"]
    return [
        Stretch(
            float(frames.seconds[run[0]]),
            float(frames.seconds[run[-1]]),
            int(frames.stamps[run[0]]),
            len(run),
            int(missed[run].sum()),
            None if missed[run].all() else float(np.nanmax(errors[run])),
        )
        for run in runs[:_STRETCHES]
    ]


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
