"""Figures over recordings with honest intervals, and paired differences between two methods.

Frames of one recording resemble each other, so whole recordings are resampled.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from ros_adds.evaluation.findings.history import Series
from ros_adds.evaluation.intervals import Figure, mean_share, stretch_count
from ros_adds.geometry.matrices import Floats

ENOUGH_FOR_BOOTSTRAP = 8
_STRETCHES = 8  # into which a lone recording is cut for a difference
_RESAMPLES = 2000


class Summed(NamedTuple):
    """A `Series` whose frames are fetched only if its recording must be cut into stretches."""

    frames: int
    total: float
    scales: tuple[float, float]
    fetch: Callable[[], tuple[Floats, Floats]]


Cells = Mapping[tuple[str, str], Series | Summed]  # by recording and object


def summed(cell: Series | Summed) -> Summed:
    if isinstance(cell, Summed):
        return cell
    times, values, scales = cell
    return Summed(len(times), float(values.sum()), scales, lambda: (times, values))


def figure(cells: Cells) -> Figure:
    """Each object pools its frames, and the figure is the mean over objects."""
    return mean_share(_sums([cells], [None], stretch_count)[:, 0])


def difference(a: Cells, b: Cells) -> Figure | None:
    """b less a, on the cells that both have."""
    return next(iter(differences(a, b)), None)


def differences(a: Cells, b: Cells) -> list[Figure]:
    """First as the frames were counted, then by each other pair of readings of the stamps."""
    if not (shared := [key for key in a if key in b]):
        return []
    sides: list[Cells] = [{key: side[key] for key in shared} for side in (a, b)]
    ends = [
        [None, 0, 1] if any(each.scales != (1, 1) for each in side.values()) else [None]
        for side in sides
    ]
    found = (_paired(_sums(sides, list(each), lambda _: _STRETCHES)) for each in product(*ends))
    return [Figure(value, max(low, -1.0), min(high, 1.0)) for value, low, high in found]


def is_clear(readings: list[Figure]) -> bool:
    """Whether all show a difference, and the same way round."""
    return all(each.low > 0 for each in readings) or all(each.high < 0 for each in readings)


def differing(a: Mapping[str, object], b: Mapping[str, object]) -> list[str]:
    """In words, each value in which the two differ."""
    return [f"{key} ({a[key]} and {b[key]})" for key in a if a[key] != b[key]]


def _sums(sides: list[Cells], ends: list[int | None], stretches: Callable[[int], int]) -> Floats:
    """By unit, side and object: the frames, and the sum of their values.

    `ends` picks one of each side's `scales`, or none. A lone recording is cut into `stretches`.
    """
    recordings = defaultdict(list)
    for recording, name in sides[0]:
        recordings[name].append(recording)
    lone = {own[0] for own in recordings.values() if len(own) == 1}
    units = []
    for recording in dict.fromkeys(key[0] for key in sides[0]):
        own = [
            (s, k, summed(side[recording, name]))
            for s, side in enumerate(sides)
            for k, name in enumerate(recordings)
            if (recording, name) in side
        ]
        count = stretches(max(each.frames for *_, each in own)) if recording in lone else 1
        sums = np.zeros((count, len(sides), len(recordings), 2))
        parts = _cut([each for *_, each in own], count)
        for (side, index, cell), part in zip(own, parts, strict=True):
            scale = 1 if (end := ends[side]) is None else cell.scales[end]
            sums[:, side, index] = part / (scale, 1)
        units += [each for each in sums if each[..., 0].any()]
    return np.array(units)


def _cut(cells: list[Summed], count: int) -> list[Floats]:
    """For each cell and stretch: the frames, and the sum of their values."""
    if count == 1:
        return [np.array([[each.frames, each.total]]) for each in cells]
    series = [each.fetch() for each in cells]
    edges = np.quantile(np.concatenate([times for times, _ in series]), np.arange(1, count) / count)
    return [
        np.column_stack([np.bincount(np.searchsorted(edges, t), w, count) for w in (None, values)])
        for t, values in series
    ]


def _paired(sums: Floats) -> Figure:
    count, whole = len(sums), sums.sum(axis=0)
    shares = whole[..., 1] / whole[..., 0]

    def statistic(chosen: NDArray[np.int_], axis: int = -1) -> Floats:
        rows = chosen.reshape(-1, chosen.shape[-1])
        places = (rows + count * np.arange(len(rows))[:, None]).ravel()
        weights = np.bincount(places, minlength=count * len(rows)).reshape(*chosen.shape[:-1], -1)
        total = np.tensordot(weights, sums, 1)
        own = np.where(total[..., 0] > 0, total[..., 1] / total[..., 0].clip(1e-9), shares)
        means = own.mean(axis=-1)
        return np.asarray(means[..., 1] - means[..., 0])

    everything = np.arange(count)
    value = float(statistic(everything))
    if count < 2:
        return Figure(value, -np.inf, np.inf)
    reach = stats.t.ppf(0.975, count - 1)
    if count <= ENOUGH_FOR_BOOTSTRAP:  # the jackknife, with Student's t
        left_out = statistic(np.array([np.delete(everything, k) for k in everything]))
        spread = float(reach * np.sqrt((count - 1) * left_out.var()))
        return Figure(value, value - spread, value + spread)
    # Hesterberg's expanded percentiles (2015), since the plain ones are too narrow for few units.
    level = 2 * stats.norm.cdf(reach * np.sqrt(count / (count - 1))) - 1
    low, high = stats.bootstrap(
        (everything,),
        statistic,
        n_resamples=_RESAMPLES,
        batch=250,
        vectorized=True,
        method="percentile",
        confidence_level=level,
        random_state=np.random.default_rng(0),
    ).confidence_interval
    return Figure(value, float(low), float(high))
