"""The demo's object and motion, and an estimator that drifts, drops out and recovers."""

import math
import random
from pathlib import Path

import numpy as np

from ros_adds.geometry.pose import Pose, compose, normalised

DURATION = 15.0
MOCAP_RATE, ESTIMATE_RATE, LATENCY = 240, 30, 0.15
WINDOW = 2.0
_PHASES = ((3.0, "tracking"), (6.0, "drifting"), (9.0, "recovered"), (11.0, "silent"))


def save_mug(folder: str) -> str:
    """Writes points on a mug of 8 by 10 cm, in metres, and gives the file's path."""
    around = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    rings = [(0.04, height) for height in np.linspace(-0.05, 0.05, 25).tolist()]
    rings += [(radius, -0.05) for radius in np.linspace(0.004, 0.036, 8).tolist()]
    body = [(r * np.cos(a), r * np.sin(a), z) for r, z in rings for a in around]
    handle = [
        (
            0.04 + (0.03 + 0.005 * np.cos(b)) * np.sin(a),
            0.005 * np.sin(b),
            (0.03 + 0.005 * np.cos(b)) * np.cos(a),
        )
        for a in np.linspace(0, np.pi, 25)
        for b in around[::6]
    ]
    np.savetxt(path := Path(folder, "mug.xyz"), body + handle)
    return str(path)


def phase(seconds: float) -> str:
    return next((name for end, name in _PHASES if seconds % DURATION < end), "recovered")


def true_pose(seconds: float) -> Pose:
    sway = [math.sin(rate * seconds) for rate in (0.9, 1.3, 0.7, 1.1, 0.6, 0.8)]
    position = (0.2 * sway[0], 0.1 * sway[1], 0.8 + 0.1 * sway[2])
    return normalised((*position, 0.3 * sway[3], 0.3 * sway[4], 0.6 * sway[5], 1.0))


def estimated_pose(seconds: float, noise: random.Random) -> Pose | None:
    if phase(seconds) == "silent":
        return None
    drift = 0.025 * (seconds % DURATION - 3) if phase(seconds) == "drifting" else 0.0
    return with_noise(true_pose(seconds), noise, drift)


def with_noise(pose: Pose, noise: random.Random, drift: float = 0.0) -> Pose:
    shift = (drift + noise.gauss(0, 0.002), noise.gauss(0, 0.002), noise.gauss(0, 0.003))
    twist = [noise.gauss(0, 0.01) for _ in range(3)]
    return compose(pose, normalised((*shift, *twist, 1.0)))
