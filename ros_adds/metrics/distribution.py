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
        self.count = 0  # infinite values count here, as failures, and nowhere else
        self._exact_up_to = exact_up_to
        self._recent = array("d")
        self._values, self._weights = np.empty(0), np.empty(0)
        self._sum = self._area = 0.0
        self._max = -math.inf

    @classmethod
    def pooled(cls, parts: Iterable["Distribution"]) -> "Distribution":
        whole = cls()
        for part in parts:
            whole.count += part.count
            whole._recent += part._recent
            whole._values = np.concatenate([whole._values, part._values])
            whole._weights = np.concatenate([whole._weights, part._weights])
            whole._sum += part._sum
            whole._area += part._area
            whole._max = max(whole._max, part._max)
        return whole

    def add(self, value: float) -> None:
        self.count += 1
        if value == math.inf:
            return
        self._recent.append(value)
        self._sum += value
        if value < AUC_RANGE:
            self._area += 1 - value / AUC_RANGE
        if value > self._max:
            self._max = value
        if len(self._recent) > self._exact_up_to:
            self._values, self._weights = self._tally(binned=True)
            self._recent = array("d")

    def statistics(self) -> dict[str, float | None]:
        values, weights = self._tally()
        if not len(values):
            return dict.fromkeys(("mean", "median", "p95", "max"))
        ends = np.cumsum(weights)
        ranks = np.array([0.5, 0.95]) * (ends[-1] - 1)
        below, above = (
            values[np.searchsorted(ends, f(ranks), "right")] for f in (np.floor, np.ceil)
        )
        median, p95 = np.minimum(below + (above - below) * (ranks % 1), self._max).tolist()
        return {"mean": self._sum / float(ends[-1]), "median": median, "p95": p95, "max": self._max}

    def auc(self, missed: int) -> float | None:
        """The exact area under recall against threshold, from 0 to 0.1 m, normalised to 1."""
        frames = self.count + missed
        return self._area / frames if frames else None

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

    def _tally(self, *, binned: bool = False) -> tuple[Floats, Floats]:
        """Distinct values in order, and how often each came."""
        values = np.concatenate([self._values, self._recent])
        if binned:
            mantissas, exponents = np.frexp(np.round(values / _FINEST) * _FINEST)
            steps = 2 * _BINS_PER_OCTAVE
            values = np.ldexp(np.round(mantissas * steps) / steps, exponents)
        distinct, where = np.unique(values, return_inverse=True)
        weights = np.concatenate([self._weights, np.ones(len(self._recent))])
        return distinct, np.bincount(where, weights).astype(float)
