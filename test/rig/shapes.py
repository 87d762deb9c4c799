"""Point sets that are hard on a search or a diameter."""

import numpy as np

from rig.geometry import blob

SPHERE = np.random.default_rng(1).normal(size=(3000, 3))
SPHERE /= np.linalg.norm(SPHERE, axis=1, keepdims=True)
SHAPES = {
    "one point": np.array([[0.01, 0.02, 0.03]]),
    "blob": blob(1500),
    "flat": blob(300) * (1, 1, 0),
    "line": blob(300) * (1, 0, 0),
    "repeats": np.repeat(blob(9), range(1, 90, 10), axis=0),
    "far from its origin": blob(500) + (100, -50, 20),
    "tiny": blob(500) * 1e-4,
    "thin": blob(500) * (5, 1e-5, 1e-3),
    "millimetres": blob(500) * 1000,
    "sphere": SPHERE * 0.1,
    "half a sphere": np.abs(SPHERE) * (0, 0, 1) + SPHERE * (1, 1, 0),
}
