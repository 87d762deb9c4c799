"""The statistics of a column of errors, in bounded memory if need be."""

import math
from array import array
from collections.abc import Iterable

import numpy as np

from ros_adds.geometry.matrices import Floats
from ros_adds.metrics.table import AUC_RANGE

_BINS_PER_OCTAVE = 512  # keeps a quantile within 0.1% of its value
_FINEST = 1e-7


class Distribution:
    """Exact up to `exact_up_to` values. Past that, only the mean, maximum and AUC stay exact."""

    def __init__(self, exact_up_to: float = math.inf) -> None:
        self._exact_up_to = exact_up_to
        self._recent = array("d")
        self._tallied: tuple[Floats, Floats] | None = None
        self._values, self._weights = np.empty(0), np.empty(0)
        self._count, self._sum, self._area, self._max = 0, 0.0, 0.0, -math.inf  # but for `_recent`

    @classmethod
    def pooled(cls, parts: Iterable["Distribution"]) -> "Distribution":
        whole = cls()
        for part in parts:
            whole._count += part._count
            whole._recent += part._recent
            whole._values = np.concatenate([whole._values, part._values])
            whole._weights = np.concatenate([whole._weights, part._weights])
            whole._sum += part._sum
            whole._area += part._area
            whole._max = max(whole._max, part._max)
        return whole

    @property
    def count(self) -> int:
        """Infinite values count here, as failures, and nowhere else."""
        return self._count + len(self._recent)

    def add(self, values: list[float]) -> None:
        self._recent.fromlist(values)
        self._tallied = None
        if len(self._recent) > self._exact_up_to:
            self._values, self._weights = self._binned()
            self._count, (self._sum, self._area, self._max) = self.count, self._sums()
            self._recent, self._tallied = array("d"), None

    def statistics(self) -> dict[str, float | None]:
        values, weights = self._tally()
        if not len(values):
            return dict.fromkeys(("mean", "median", "p95", "max"))
        ends = np.cumsum(weights)
        ranks = np.array([0.5, 0.95]) * (ends[-1] - 1)
        below, above = (
            values[np.searchsorted(ends, f(ranks), "right")] for f in (np.floor, np.ceil)
        )
        total, _, largest = self._sums()
        median, p95 = np.minimum(below + (above - below) * (ranks % 1), largest).tolist()
        return {"mean": total / float(ends[-1]), "median": median, "p95": p95, "max": largest}

    def count_below(self, limit: float) -> float:
        values, weights = self._tally()
        return float(weights[values < limit].sum())

    def auc(self, missed: int) -> float | None:
        """The exact area under recall against threshold, from 0 to 0.1 m, normalised to 1."""
        frames = self.count + missed
        return self._sums()[1] / frames if frames else None

    def auc_posecnn(self, missed: int) -> float | None:
        """PoseCNN's step sum, which credits each step with the recall at its upper end."""
        frames = self.count + missed
        values, weights = self._tally()
        values, weights = values[values <= AUC_RANGE], weights[values <= AUC_RANGE]
        if not len(values):
            return 0.0 if frames else None
        passed = np.cumsum(weights)
        steps = np.diff(values, prepend=0.0) @ (passed - weights + 1)
        return float(steps + (AUC_RANGE - values[-1]) * passed[-1]) / frames / AUC_RANGE

    def _finite(self) -> Floats:
        recent = np.array(self._recent)
        return np.asarray(recent[recent != math.inf])

    def _sums(self) -> tuple[float, float, float]:
        """The sum, the area under recall, and the maximum."""
        recent = self._finite()
        area = (1 - recent / AUC_RANGE).clip(0).sum()
        return (
            self._sum + float(recent.sum()),
            self._area + float(area),
            float(recent.max(initial=self._max)),
        )

    def _tally(self) -> tuple[Floats, Floats]:
        """The values in order, and how often each came."""
        if self._tallied is None:
            values = np.concatenate([self._values, recent := np.sort(self._finite())])
            order = np.argsort(values, kind="stable")
            self._tallied = values[order], np.append(self._weights, np.ones(len(recent)))[order]
        return self._tallied

    def _binned(self) -> tuple[Floats, Floats]:
        values, weights = self._tally()
        mantissas, exponents = np.frexp(np.round(values / _FINEST) * _FINEST)
        steps = 2 * _BINS_PER_OCTAVE
        distinct, where = np.unique(
            np.ldexp(np.round(mantissas * steps) / steps, exponents), return_inverse=True
        )
        return distinct, np.bincount(where, weights).astype(float)
