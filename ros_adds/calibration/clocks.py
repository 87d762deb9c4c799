"""Candidates for the clock offset, from how the speeds of the two streams line up.

Angular speed does not depend on either unknown transform, and linear speed hardly does.
"""

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.ndimage import maximum_filter1d, median_filter

from ros_adds.calibration.trajectory import Trajectory
from ros_adds.geometry.matrices import Floats, angle_between, lengths

_BASELINE = 0.3  # seconds over which a speed is taken, to average out noise
_GRID = 0.02
_LEAST_OVERLAP = 0.3
_PEAKS = 3


def candidate_shifts(body: Trajectory, estimates: Trajectory) -> list[float]:
    baseline = max(_BASELINE, float(np.median(np.diff(estimates.times))))
    step = max(_GRID, (body.times[-1] + estimates.times[-1]) / 1e6)
    true, true_known = _speeds(body, baseline, step)
    seen, seen_known = _speeds(estimates, baseline, step)
    shifts = []
    for ours, theirs in zip(true, seen, strict=True):
        scores = _correlation(ours, true_known, np.minimum(theirs, 1.5 * ours.max()), seen_known)
        peaks = np.flatnonzero((scores == maximum_filter1d(scores, 25)) & (scores > 0))
        best = peaks[np.argsort(-scores[peaks])[:_PEAKS]]
        shifts += ((best - len(theirs) + 1) * step).tolist()
    return shifts


def _speeds(trajectory: Trajectory, baseline: float, step: float) -> tuple[list[Floats], Floats]:
    """Angular and linear speed on a grid, and 1 where they are known."""
    times, poses = trajectory.times, trajectory.poses
    later = np.searchsorted(times, times + 0.9 * baseline).clip(max=len(times) - 1)
    seconds = times[later] - times
    usable = (seconds > baseline / 2) & (seconds < 2 * baseline)
    grid = np.arange(0, times[-1] + step, step)
    if not usable.any():
        return [np.zeros(len(grid))] * 2, np.zeros(len(grid))
    middles = (times + seconds / 2)[usable]
    changes = angle_between(poses, poses[later]), lengths((poses[later] - poses)[:, :3, 3])
    width = 2 * min(int(baseline / np.median(np.diff(times)) / 2), 7) + 1
    speeds = [median_filter(each[usable] / seconds[usable], max(width, 3)) for each in changes]
    nearest = np.searchsorted(middles, grid).clip(max=len(middles) - 1)
    known = np.abs(middles[nearest] - grid) < baseline
    return [np.interp(grid, middles, speed) for speed in speeds], known.astype(float)


def _correlation(a: Floats, a_known: Floats, b: Floats, b_known: Floats) -> Floats:
    """Pearson's r over the part that overlaps, at each shift, discounted for a small overlap."""
    length = len(a) + len(b) - 1
    size = next_fast_len(length)
    left = [rfft(a_known * a**power, size) for power in range(3)]
    right = [rfft((b_known * b**power)[::-1], size) for power in range(3)]

    def total(i: int, j: int) -> Floats:
        return np.asarray(irfft(left[i] * right[j], size)[:length])

    count, sum_a, sum_b = np.maximum(total(0, 0), 1), total(1, 0), total(0, 1)
    spread = (total(2, 0) - sum_a**2 / count) * (total(0, 2) - sum_b**2 / count)
    r = (total(1, 1) - sum_a * sum_b / count) / np.sqrt(np.maximum(spread, 1e-12))
    overlap = count / count.max()
    return np.where(overlap >= _LEAST_OVERLAP, r * np.sqrt(overlap), 0.0)
