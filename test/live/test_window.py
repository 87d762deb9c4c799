"""The rolling window, against a recount."""

import math

import numpy as np
import pytest

from rig.geometry import SECOND
from ros_adds.live.window import RollingWindow

RECOUNTS = {
    "recall": lambda errors: np.mean(errors < 0.02),
    "auc": lambda errors: np.mean(np.maximum(0, 1 - errors / 0.1)),
}


@pytest.mark.parametrize("figure", RECOUNTS)
@pytest.mark.parametrize("frames", [None, 17], ids=["2 seconds", "17 frames"])
def test_the_window_equals_a_recount(frames, figure):
    rng, window, seen = np.random.default_rng(1), RollingWindow(0.02, 2, frames), []
    for stamp in np.cumsum(rng.integers(0, 5, 500) * SECOND // 10).tolist():
        error = math.inf if rng.random() < 0.2 else rng.exponential(0.03)
        window.add(segment=0, stamp=stamp, error=error, adds=error)
        seen.append((stamp, error))
        inside = np.array(
            [e for t, e in seen if frames or t > stamp - 2 * SECOND][-(frames or 0) :]
        )
        assert getattr(window, figure) == pytest.approx(RECOUNTS[figure](inside))
