"""Learns from an estimator's stamps how often its frames are due.

The median gap is no guide, since dropped frames lengthen it and bursts shorten it.
"""

from bisect import insort
from collections import deque
from statistics import median_low
from typing import NamedTuple

import numpy as np

from ros_adds.geometry.matrices import Floats

_WINDOW = 128  # gaps that are judged together
_WINDOWS_KEPT = 1000
_RELEARN_PERIOD = 32  # gaps
_FASTEST_CAMERA = 7_500_000  # nanoseconds; a finer grid needs more evidence
_FINEST_GRID = 2_000_000
_SHORTEST_STEP = 1_000_000
_COHERENT = 0.5  # mean cosine of the gaps' phases; jitter of 13% of a period gives this
_REGULAR = 0.2  # share of the most frequent gap's count
_LONGEST_STEP = 12  # periods of the camera
_GAPS_FOR_REGULAR_STAMPS = 4
_GAPS_FOR_IRREGULAR_STAMPS = 12


class FrameRate(NamedTuple):
    """Nanoseconds."""

    step: int  # from one due frame to the next
    silence: int  # a gap of this length or more misses frames
    grid: int = 0  # the camera's period, if the stamps lie on its frames
    is_sure: bool = True  # False if too few stamps bear it out

    @classmethod
    def regular(cls, step: int, grid: int = 0, *, is_sure: bool = True) -> "FrameRate":
        return cls(step, step * 7 // 4, grid, is_sure)

    def frames_in(self, gap: int) -> int:
        """How many frames were due in a gap, counting the one that ends it."""
        if not self.grid:
            return round(gap / self.step)
        return int(round(gap / self.grid) * self.grid / self.step + 0.25)


class RateLearner:
    """The best rate that the estimator has kept, since slowing down cannot be told from failing."""

    def __init__(self) -> None:
        self._times: list[int] = []
        self._count = 0
        self._windows: deque[FrameRate] = deque(maxlen=_WINDOWS_KEPT)
        self._rate: FrameRate | None = None
        self._learned_at = 0

    def add(self, time: int) -> None:
        """Take the time of a frame that is new, in nanoseconds."""
        insort(self._times, time)
        del self._times[: -_WINDOW - 1]
        self._count += 1
        if not self._count % _WINDOW and (rate := self._latest()):
            self._windows.append(rate)

    def rate(self, *, exact: bool = False) -> FrameRate | None:
        """Unless `exact`, it may leave out the last few gaps, which saves time."""
        unseen = self._count - self._learned_at
        if unseen and (exact or unseen >= min(self._count // 16, _RELEARN_PERIOD)):
            self._learned_at = self._count
            self._rate = _best([*self._windows, *filter(None, [self._latest()])])
        return self._rate

    def _latest(self) -> FrameRate | None:
        return _rate_of(np.diff([float(time - self._times[0]) for time in self._times]))


def _best(rates: list[FrameRate]) -> FrameRate | None:
    on_grid = [rate for rate in rates if rate.grid]
    if on_grid and 2 * len(on_grid) >= len(rates):
        shortest = min(rate.step for rate in [r for r in on_grid if r.is_sure] or on_grid)
        rates = [rate for rate in on_grid if shortest <= rate.step < 1.2 * shortest]
    elif rates:
        rates = [rate for rate in rates if not rate.grid]
    return median_low(rates) if rates else None


def _rate_of(gaps: Floats) -> FrameRate | None:
    if len(gaps) < 2 or gaps.max() < _SHORTEST_STEP:
        return None
    if gaps.max() < 1.2 * gaps.min():
        step = round(gaps.mean())
        return FrameRate.regular(step, step, is_sure=len(gaps) >= _GAPS_FOR_REGULAR_STAMPS)
    return _on_grid(gaps) or _off_grid(gaps)


def _on_grid(gaps: Floats) -> FrameRate | None:
    """For stamps of a camera's frames: the shortest gap that the estimator keeps regularly."""
    period = _grid(gaps)
    if period is None:
        return None
    multiples = np.rint(gaps / period)
    kept, counts = np.unique(multiples[multiples >= 1], return_counts=True)
    regular = kept[counts >= max(2, _REGULAR * counts.max())]
    # Bursts that are a few milliseconds apart fit a fine grid too, but never skip just one frame.
    if period < _FASTEST_CAMERA and np.mean(multiples == 2) < 0.05:
        return None
    step = regular[0] if len(regular) else kept[0]
    return FrameRate.regular(round(step * period), round(period), is_sure=bool(len(regular)))


def _grid(gaps: Floats) -> float | None:
    """The longest period of which the gaps are whole multiples, if there is one."""
    wide = np.sort(gaps[gaps >= _FINEST_GRID])
    if not len(wide):
        return None
    short = wide[len(wide) // 10]
    near = gaps[gaps <= 8 * short]  # a long silence would need the period exactly
    finest = _FINEST_GRID if short < _FASTEST_CAMERA else _FASTEST_CAMERA
    periods = short / np.arange(0.6, min(_LONGEST_STEP + 0.5, 1.01 * short / finest), 0.01)
    phases = (near / periods[:, None]).astype(np.float32)
    coherence = np.where(phases < 0.5, -1, np.cos(np.float32(2 * np.pi) * phases)).mean(axis=1)
    needed = min(max(_COHERENT, 2.3 / np.sqrt(len(near))), 0.97)  # what chance seldom reaches
    good = np.flatnonzero(coherence >= max(needed, 0.8 * coherence.max()))
    if not len(good):
        return None
    period = float(periods[good[0] + coherence[good[0] : good[0] + 30].argmax()])
    for chosen in (near, gaps[gaps <= 64 * short]):
        period = float(chosen.sum() / max(np.rint(chosen / period).sum(), 1))
    return period


def _off_grid(gaps: Floats) -> FrameRate:
    """For stamps taken on publication, or in bursts: only a silence misses frames."""
    in_burst = gaps < min(_FASTEST_CAMERA, gaps.mean() / 4)
    silence = 3 * median_low(gaps[~in_burst].tolist())
    working = gaps[gaps < silence]
    if in_burst.any():  # a part of a burst at either end would tilt the mean
        starts = np.flatnonzero(~in_burst[gaps < silence])
        working = working[starts[0] : starts[-1]] if len(starts) > 1 else working
    step = max(round(working.mean()), _SHORTEST_STEP)
    return FrameRate(step, round(silence), is_sure=len(gaps) >= _GAPS_FOR_IRREGULAR_STAMPS)
