"""Reads from an estimator's stamps and latencies which of its gaps hide a failure.

docs/time.md gives the rules. All durations are nanoseconds.
"""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ros_adds.evaluation.missed.grid import FASTEST_CAMERA, LONGEST_STEP, camera_period
from ros_adds.geometry.matrices import Floats

Flags = NDArray[np.bool_]

CONTEXT = 48  # gaps over which a pace is judged
_BLOCK = 256  # gaps that share a camera's period
LONG = 1.75  # steps; a shorter gap misses nothing
SHORTEST_STEP = 1_000_000
_REGULAR = 0.2  # share of the most frequent gap's count
_SILENCE = 3  # median gaps, where the stamps are uneven
_GAPS_FOR_EVEN_STAMPS, _GAPS_FOR_UNEVEN_STAMPS = 4, 12


class Reading(NamedTuple):
    """Each array has an entry for each gap."""

    missed: Floats
    fewest: Floats  # missed by the other readings that remain
    most: Floats
    step: Floats  # from one due frame to the next
    silence: Floats  # the length from which a gap here misses frames
    is_sure: Floats  # 0 if too few stamps bear the step out


class _Pace(NamedTuple):
    step: Floats
    silence: Floats


def read_gaps(gaps: Floats, latencies: Floats) -> Reading | None:
    """`latencies` are those of the frames that open the gaps, on any clock, or NaN."""
    if len(gaps) < 2 or gaps.max() < SHORTEST_STEP:
        return None
    blocks = max(round(len(gaps) / _BLOCK), 1)
    parts = []
    for k in range(blocks):
        start, end = k * len(gaps) // blocks, (k + 1) * len(gaps) // blocks
        seen = slice(first := max(start - CONTEXT, 0), end + CONTEXT)
        parts.append(np.array(_read(gaps[seen], latencies[seen]))[:, start - first : end - first])
    return Reading(*np.hstack(parts))


def _read(gaps: Floats, latencies: Floats) -> Reading:
    if gaps.max() < max(1.2 * gaps.min(), SHORTEST_STEP):
        step, none = np.full(len(gaps), max(gaps.mean(), SHORTEST_STEP)), np.zeros(len(gaps))
        return Reading(
            none, none, none, step, LONG * step, none + (len(gaps) >= _GAPS_FOR_EVEN_STAMPS)
        )
    bursts = _Bursts(gaps, min(FASTEST_CAMERA, gaps.mean() / 3, np.percentile(gaps, 95) / 3))
    if period := camera_period(bursts.spread):
        bursts = _Bursts(gaps, period / 2)
    unit = period or float(np.median(bursts.spread)) / 2
    if (idle := _idle_if_busy(bursts.spread, latencies, unit)) is not None:
        return _read_as_busy(gaps, bursts.spread, idle, unit)
    return _read_by_pace(gaps, bursts, period, has_arrivals=bool(np.isfinite(latencies).all()))


def _read_as_busy(gaps: Floats, spread: Floats, idle: Floats, unit: float) -> Reading:
    """No failure makes a gap too short, so that side shows how much the latencies jitter."""
    is_busy = idle <= np.clip(-1.7 * np.percentile(idle, 5), 0.75 * unit, 1.5 * unit)
    step = _pace_of(spread, is_busy)
    missed = np.rint(idle / step) * ~is_busy
    silence = np.maximum(LONG * step, 1.1 * gaps[is_busy].max())
    return Reading(missed, missed, missed, step, silence, np.ones(len(gaps)))


def _read_by_pace(
    gaps: Floats, bursts: "_Bursts", period: float | None, *, has_arrivals: bool
) -> Reading:
    """By the likely pace, and by the most lenient and the strictest that the stamps allow."""
    spread, ones = bursts.spread, np.ones(len(gaps))
    lenient, is_working = (
        _until_silent(spread),
        _is_steady(spread, period, bursts.is_single.mean() > 0.8),
    )
    if period:
        whole = np.rint(spread / period)
        usual, least, is_sure = _steps(whole, bursts.is_single)
        likely, strict = (_Pace(period * each, period * _long(each)) for each in (usual, least))
        # A hole in the arrivals proves a failure, unless short holes are too many for chance.
        is_brief = len(gaps) < CONTEXT // 2 and np.mean(whole >= LONG * least) > 1 / 7
        if has_arrivals and not (is_brief or _is_uneven(whole[~is_working])):
            lenient = likely
    else:
        shortest = np.percentile(spread, 5) * ones
        likely, strict = lenient, _Pace(shortest, LONG * shortest)
        is_sure = len(gaps) >= _GAPS_FOR_UNEVEN_STAMPS
    paces = [_beside_work(each, spread, is_working) for each in (likely, lenient, strict)]
    counts = np.array([bursts.missed(each, period) * ~is_working for each in paces])
    step, silence = paces[0]
    silence = np.maximum(silence, 1.1 * gaps[(counts[0] == 0) & is_working].max(initial=0))
    return Reading(counts[0], counts.min(axis=0), counts.max(axis=0), step, silence, is_sure * ones)


class _Bursts:
    """Frames that came together make up for the gap before them."""

    def __init__(self, gaps: Floats, together: float) -> None:
        self._firsts = np.flatnonzero(np.r_[True, gaps[1:] >= together])
        self._spans = np.add.reduceat(gaps, self._firsts)
        self._sizes = np.diff(np.r_[self._firsts, len(gaps)])
        each = self._spans / self._sizes
        if len(each) > 2 and gaps[0] < together:  # the rest of a burst that began earlier
            each[0] = each[1:].min()
        if len(each) > 2 and self._sizes[-1] < self._sizes[-2] == self._sizes[-3]:  # or goes on
            self._spans[-1] -= each[-2] * (self._sizes[-2] - self._sizes[-1])
            each[-1] = max(self._spans[-1] / self._sizes[-1], each[-2])
        self.spread = np.maximum(each, SHORTEST_STEP).repeat(self._sizes)
        self.is_single = (self._sizes == 1).repeat(self._sizes)

    def missed(self, pace: _Pace, period: float | None) -> Floats:
        step, spans = pace.step[self._firsts], self._spans
        due = np.floor(np.rint(spans / period) * period / step + 0.25) if period else spans / step
        is_long = spans - (self._sizes - 1) * step >= pace.silence[self._firsts]
        missed = np.zeros(len(self.spread))
        missed[self._firsts] = np.maximum(np.rint(due) - self._sizes, 0) * is_long
        return missed


def _is_steady(gaps: Floats, period: float | None, is_one_camera: bool) -> Flags:
    """Whether each gap lies in a stretch whose stamps keep close to a straight line."""
    is_short = gaps <= 6 * np.percentile(gaps, 75)  # a pace goes on after a silence
    short, is_steady = gaps[is_short], np.zeros(len(gaps), bool)
    if (size := min(len(short), CONTEXT)) < CONTEXT // 2:
        return is_steady
    windows, stamps = (
        sliding_window_view(short, size),
        sliding_window_view(np.r_[0, short.cumsum()], size + 1),
    )
    index, mean = np.arange(size + 1) - size / 2, windows.mean(axis=1)
    off_line = np.ptp(stamps - np.outer(stamps @ index / (index @ index), index), axis=1) / 2
    # On a grid, a throttle strays by no more than a frame, and chance seldom keeps so close.
    stray = np.where(mean < 2.25 * (period or 0), 0.7, 1.25) * mean
    fits = (off_line <= stray) & (windows.max(axis=1) <= 2.25 * mean)
    if period:
        whole = sliding_window_view(np.rint(short / period), size)
        long = (whole >= LONG * whole.min(axis=1, keepdims=True)).sum(axis=1)
        fits &= (long == 0) | (long > size / (7 if is_one_camera else 16))  # a few are failures
    is_steady[is_short] = _over_windows(fits, size)
    return is_steady


def _idle_if_busy(gaps: Floats, latencies: Floats, unit: float) -> Floats | None:
    """For an estimator that skips images while it works: how much of each gap is not explained.

    The longer it takes, the more it skips. A failure is not foretold by the latency before it.
    """
    is_usual = np.abs(latencies - np.median(latencies)) < 10 * unit  # and not from a stall
    is_short = is_usual & (gaps <= np.percentile(gaps, 10) + 1.5 * unit)
    if is_short.sum() < _GAPS_FOR_UNEVEN_STAMPS or np.ptp(gaps[is_short]) < unit / 2:
        return None
    x, y = gaps[is_short] - gaps[is_short].mean(), latencies[is_short] - latencies[is_short].mean()
    slope = x @ y / (x @ x)
    doubt = np.std(y - slope * x) / np.sqrt(x @ x)
    if slope < 0.25 or slope - 3 * doubt < 0.1:
        return None
    idle = gaps - latencies  # from an answer to the next image, but for a constant delay
    return np.minimum(idle - np.median(idle[is_short]), gaps)


def _steps(whole: Floats, is_single: Flags) -> tuple[Floats, Floats, bool]:
    """For each gap, in periods: the likely step, and the shortest that is kept regularly."""
    kept, counts = np.unique(np.maximum(whole, 1), return_counts=True)
    regular = kept[counts >= max(2, _REGULAR * counts.max())]
    step = regular[0] if len(regular) else kept[0]
    least = np.full(len(whole), step)
    # Where nothing shorter comes for a while, the camera or the estimator has slowed down.
    for slower in kept[(kept > step) & (kept <= LONGEST_STEP * step)]:
        is_shorter = (whole < slower) | ~is_single
        for size, alike, shorter, span in ((CONTEXT, 16, 2, 0), (12, 11, 0, 1)):
            is_alike = (whole >= slower) & (whole <= slower + span)
            if is_alike.sum() >= alike and len(whole) >= size:
                fits = (_sums(is_alike, size) >= alike) & (_sums(is_shorter, size) <= shorter)
                least[_over_windows(fits, size)] = slower
    is_uneven = step > 1 and step + 1 in regular  # which no failure makes
    usual = whole[(whole >= step) & (whole < 2 * step)].mean() if is_uneven else step
    return np.maximum(least, usual), least, bool(len(regular))


def _long(steps: Floats) -> Floats:
    """The shortest gap that misses a frame, half a period short, since stamps jitter."""
    return np.ceil(LONG * steps) - 0.5


def _is_uneven(whole: Floats) -> bool:
    """Failures by chance or in runs make gaps of three frames too."""
    ones, twos, threes = (int((whole == k).sum()) for k in (1, 2, 3))
    expected = twos * min(twos / max(ones, 1), 1)
    return expected >= 12 and threes < expected / 3


def _until_silent(gaps: Floats) -> _Pace:
    silence = _SILENCE * float(np.percentile(gaps, 50, method="lower"))
    is_working = gaps <= 1.05 * silence
    return _Pace(np.full(len(gaps), gaps[is_working].mean()), np.full(len(gaps), 1.05 * silence))


def _pace_of(gaps: Floats, is_working: Flags) -> Floats:
    """For each gap, the mean of the nearest that passed in work."""
    places = np.flatnonzero(is_working)
    size = min(len(places), CONTEXT)
    middles = _sums(places, size) / size
    return np.interp(np.arange(len(gaps)), middles, _sums(gaps[places], size) / size)


def _beside_work(pace: _Pace, gaps: Floats, is_working: Flags) -> _Pace:
    """A gap that touches steady work is counted at the pace of that work."""
    if not is_working.any():
        return pace
    own, is_beside = _pace_of(gaps, is_working), np.convolve(is_working, np.ones(3))[1:-1] > 0
    is_slower = is_beside & (own > 1.05 * pace.step)
    return _Pace(np.where(is_slower, own, pace.step), np.where(is_slower, LONG * own, pace.silence))


def _sums(values: NDArray[np.generic], size: int) -> Floats:
    """Of each window of that size."""
    return np.asarray(np.convolve(values.astype(float), np.ones(size), "valid"))


def _over_windows(fits: Flags, size: int) -> Flags:
    """Whether each gap lies in a window that fits."""
    return np.asarray(np.convolve(fits, np.ones(size)) > 0)
