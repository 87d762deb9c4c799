"""Finds the camera's period in the gaps between an estimator's stamps."""

import numpy as np

from ros_adds.geometry.matrices import Floats

FASTEST_CAMERA = 7_500_000  # nanoseconds; a finer grid needs more evidence
_FINEST = 2_000_000
_COHERENT = 0.3  # mean cosine of the gaps' phases; jitter of 17% of a period gives this
LONGEST_STEP = 12  # periods from one frame that an estimator takes to the next


def camera_period(gaps: Floats) -> float | None:
    """The longest period of which the gaps are whole multiples, if there is one."""
    wide = np.sort(gaps[gaps >= _FINEST])
    if not len(wide):
        return None
    short = wide[len(wide) // 10]
    near = gaps[gaps <= 8 * short]  # a long silence would need the period exactly
    finest = _FINEST if short < FASTEST_CAMERA else FASTEST_CAMERA
    periods = short / np.arange(0.6, min(LONGEST_STEP + 0.5, 1.01 * short / finest), 0.01)
    phases = near.astype(np.float32) / periods[:, None].astype(np.float32)
    coherence = np.where(phases < 0.5, -1, np.cos(np.float32(2 * np.pi) * phases)).mean(axis=1)
    needed = min(max(_COHERENT, 2.6 / np.sqrt(len(near))), 0.97)  # what chance seldom reaches
    good = np.flatnonzero(coherence >= max(needed, 0.8 * coherence.max()))
    if not len(good):
        return None
    period = float(periods[good[0] + coherence[good[0] : good[0] + 30].argmax()])
    for chosen in (near, gaps[gaps <= 64 * short]):
        period = float(chosen.sum() / max(np.rint(chosen / period).sum(), 1))
    # Bursts that are a few milliseconds apart fit a fine grid too, but never skip just one frame.
    multiples = np.rint(gaps / period)
    is_false = period < FASTEST_CAMERA and np.mean(multiples == 2) < 0.05 < np.mean(multiples > 2)
    return None if is_false else period
