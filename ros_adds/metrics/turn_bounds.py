"""The least mean distance in the image over all turns about an axis, without trying them all.

For any unit vectors u, the mean of u · offset is at most the mean of |offset|. As a function of the
turn it is nearly a short Fourier series, so a few turns give it for all, with a known error. Taking
u from one turn's own offsets makes that bound exact there, and tight nearby.
"""

import math
from functools import cache

import numpy as np

from ros_adds.geometry.matrices import Floats
from ros_adds.geometry.symmetry import CONTINUOUS_STEPS

_REMAINDER = 1e-5  # of the Fourier series, as a share of the offsets
_WIDEST_SWING = 0.7  # of a point's depth around its mean; the series is too long beyond this


class TurnBounds:
    def __init__(
        self, turns: Floats, points: Floats, estimated: Floats, harmonics: Floats, swing: float
    ) -> None:
        self._turns, self._points, self._estimated = turns, points, estimated
        # The Fourier series of 1 / (1 + swing · cos) falls by this ratio with each term.
        root = math.sqrt(1 - swing**2)
        ratio = max(swing / (1 + root), 0.001)
        degree = math.ceil(math.log(_REMAINDER) / math.log(ratio))
        count = 2 * degree + 1
        self._to_steps, gain = _interpolation(count)
        # Each turn works in the same memory, since fresh pages would cost more than the sums.
        self._seen, self._distances = np.empty((3, points.shape[1])), np.empty(points.shape[1])
        self._sampled = np.empty((count, 2 * points.shape[1]))
        for offsets, turn in zip(self._sampled, _waves(count) @ harmonics, strict=True):
            self._find_offsets(turn.reshape(3, 4), offsets.reshape(2, -1))
        self._squares = np.array([offsets @ offsets for offsets in self._sampled]) / points.shape[1]
        # At most this far, on average, does a point move in the image from one turn to another.
        travel = math.sqrt(2 * self._squares.sum()) * (1 + swing) / math.cos(math.pi / count)
        left_out = 2 * ratio**degree / (1 - ratio) / root
        self._slack = (1 + gain) * travel * left_out + 1e-9

    @classmethod
    def of(cls, turns: Floats, points: Floats, estimated: Floats) -> "TurnBounds | None":
        """`turns` are the 3x4 projections of one full turn. None if a point nears the camera."""
        weights = _waves(CONTINUOUS_STEPS).T * [[1], [2], [2]] / CONTINUOUS_STEPS
        harmonics = weights @ turns.reshape(-1, 12)
        mean, cosine, sine = harmonics[:, 8:] @ points
        if mean.min() <= 0:
            return None
        swing = math.sqrt(((cosine * cosine + sine * sine) / (mean * mean)).max())
        return cls(turns, points, estimated, harmonics, swing) if swing < _WIDEST_SWING else None

    def least_mean(self, best: float) -> float:
        """Or `best`, if no turn is below that."""
        offsets, distances = self._seen[:2], self._distances
        # The turn of least squares is a good one to begin with.
        leader = int((self._squares @ self._to_steps).argmin())
        bounds = np.full(CONTINUOUS_STEPS, -np.inf)
        while bounds[leader] < best:
            self._find_offsets(self._turns[leader], offsets)
            np.sqrt(np.einsum("in,in->n", offsets, offsets, out=distances), out=distances)
            best = min(best, float(distances.sum()) / len(distances))
            distances += 1e-30
            offsets /= distances
            along = self._sampled @ offsets.ravel() / len(distances)
            np.maximum(bounds, along @ self._to_steps - self._slack, out=bounds)
            bounds[leader] = np.inf
            leader = int(bounds.argmin())
        return best

    def _find_offsets(self, turn: Floats, offsets: Floats) -> None:
        seen = np.matmul(turn, self._points, out=self._seen)
        np.divide(seen[:2], seen[2], out=offsets)
        offsets -= self._estimated


@cache
def _waves(count: int) -> Floats:
    """1, the cosine and the sine, at evenly spread angles."""
    angles = np.arange(count) * 2 * np.pi / count
    return np.column_stack([np.ones(count), np.cos(angles), np.sin(angles)])


@cache
def _interpolation(count: int) -> tuple[Floats, float]:
    """From `count` angles to all steps, and by how much that can magnify an error."""
    matrix = np.fft.irfft(np.fft.rfft(np.eye(count)), CONTINUOUS_STEPS) * CONTINUOUS_STEPS / count
    return matrix, float(np.abs(matrix).sum(axis=0).max())
