"""Errors between corresponding points, least over an object's symmetries, in space or the image."""

from collections.abc import Callable

import numpy as np

from ros_adds.geometry.matrices import Floats
from ros_adds.geometry.symmetry import CONTINUOUS_STEPS, Symmetry
from ros_adds.metrics.turn_bounds import TurnBounds

_FIRST_POINTS = 24
_FEW_SYMMETRIES = 2
_DISTANCES_AT_ONCE = 16_000  # which stay in the processor's cache


class Correspondences:
    """Distances between a model's points as an estimate places them, and as the truth does.

    Each method takes two Kx4x4 stacks. With a camera matrix `K` the distances are in pixels.
    """

    def __init__(self, points: Floats, symmetry: Symmetry, K: Floats | None) -> None:
        """`points` is 4xN, homogeneous and shuffled, so that any first few span the object."""
        self._points, self._symmetry, self._projects = points, symmetry, K is not None
        self._camera = np.eye(3, 4) if K is None else K @ np.eye(3, 4)

    def maxima(self, truths: Floats, estimates: Floats) -> Floats:
        if len(self._symmetry.transforms) <= _FEW_SYMMETRIES:
            return self._trying_all(np.max, truths, estimates)
        return self._least(self._least_maximum, truths, estimates)

    def means(self, truths: Floats, estimates: Floats) -> Floats:
        if not (self._projects and self._symmetry.continuous):
            return self._trying_all(np.mean, truths, estimates)
        return self._least(self._least_mean, truths, estimates)

    def _trying_all(
        self, reduce: Callable[..., Floats], truths: Floats, estimates: Floats
    ) -> Floats:
        true, estimated = self._camera @ truths, self._camera @ estimates
        each = [self._in_full(reduce, true @ turn, estimated) for turn in self._symmetry.transforms]
        return np.asarray(np.min(each, axis=0))

    def _least(
        self, least: Callable[[Floats, Floats], float], truths: Floats, estimates: Floats
    ) -> Floats:
        pairs = zip(self._camera @ truths, self._camera @ estimates[:, None], strict=True)
        return np.array([least(truth @ self._symmetry.transforms, seen) for truth, seen in pairs])

    def _least_maximum(self, truths: Floats, estimate: Floats) -> float:
        """A few points bound every symmetry from below, so most are never tried in full."""
        points = self._points
        bounds = self._distances(truths, estimate, points[:, :_FIRST_POINTS]).max(axis=1)
        best = np.inf
        while bounds[leader := int(bounds.argmin())] < best:
            distances = self._distances(truths[leader, None], estimate, points)[0]
            worst = int(distances.argmax())
            best = min(best, float(distances[worst]))
            at_worst = self._distances(truths, estimate, points[:, worst, None])
            bounds = np.maximum(bounds, at_worst[:, 0])
            bounds[leader] = np.inf
        return best

    def _least_mean(self, truths: Floats, estimate: Floats) -> float:
        estimated, best = _pixels(estimate, self._points)[0], np.inf
        if np.isnan(estimated).any():
            return best
        for turns in truths.reshape(-1, CONTINUOUS_STEPS, 3, 4):
            if bounds := TurnBounds.of(turns, self._points, estimated):
                best = bounds.least_mean(best)
            else:
                best = min(best, float(self._in_full(np.mean, turns, estimate).min()))
        return best

    def _in_full(self, reduce: Callable[..., Floats], truths: Floats, estimates: Floats) -> Floats:
        """One value for each truth, over all points."""
        estimates = np.broadcast_to(estimates, truths.shape)
        found, step = np.empty(len(truths)), _DISTANCES_AT_ONCE // self._points.shape[1] + 1
        for start in range(0, len(truths), step):
            part = slice(start, start + step)
            distances = self._distances(truths[part], estimates[part], self._points)
            found[part] = reduce(distances, axis=1)
        return found

    def _distances(self, truths: Floats, estimates: Floats, points: Floats) -> Floats:
        """A row for each of the 3x4 `truths`. There is one estimate, or one for each."""
        if not self._projects:
            return _sizes(
                ((truths - estimates).reshape(-1, 4) @ points).reshape(len(truths), 3, -1)
            )
        apart = _sizes(_pixels(truths, points) - _pixels(estimates, points))
        return np.asarray(np.fmin(apart, np.inf))  # which turns NaN into infinity


def _pixels(projections: Floats, points: Floats) -> Floats:
    """Kx2xN, for K matrices of 3x4 and 4xN points; NaN for a point behind the camera."""
    seen = (projections.reshape(-1, 4) @ points).reshape(len(projections), 3, -1)
    return seen[:, :2] / np.where(seen[:, 2:] > 1e-100, seen[:, 2:], np.nan)


def _sizes(offsets: Floats) -> Floats:
    """KxN lengths of vectors that lie along the middle axis."""
    return np.asarray(np.sqrt(np.einsum("kin,kin->kn", offsets, offsets)))
