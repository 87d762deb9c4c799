"""Errors between corresponding points, least over an object's symmetries, in space or the image."""

from collections.abc import Callable

import numpy as np

from ros_adds.geometry.matrices import Floats, lengths

_FIRST_POINTS = 24


class Correspondences:
    """Distances between points placed by an estimate and by each equivalent of the truth."""

    def __init__(
        self, points: Floats, symmetries: Floats, truth: Floats, estimate: Floats, K: Floats | None
    ) -> None:
        """`points` is 4xN, homogeneous and shuffled, so that any first few span the object."""
        self._points = points
        self._projects = K is not None
        self._truths = truth[:3] @ symmetries if K is None else K @ truth[:3] @ symmetries
        self._estimate = estimate[:3] if K is None else K @ estimate[:3]

    def least_maximum(self) -> float:
        """A few points bound every symmetry from below, so most are never tried in full."""
        if len(self._truths) == 1:
            return self._in_full(0, np.max)
        everyone = slice(None)
        bounds = self._distances(everyone, slice(_FIRST_POINTS)).max(axis=1)
        best = np.inf
        while bounds[leader := int(bounds.argmin())] < best:
            distances = self._distances(slice(leader, leader + 1), everyone)[0]
            worst = int(distances.argmax())
            best = min(best, float(distances[worst]))
            bounds = np.maximum(bounds, self._distances(everyone, slice(worst, worst + 1))[:, 0])
            bounds[leader] = np.inf
        return best

    def least_mean(self) -> float:
        """Sums over more and more points, dropping symmetries that are already beaten."""
        if len(self._truths) == 1:
            return self._in_full(0, np.mean)
        count = self._points.shape[1]
        alive, sums = np.arange(len(self._truths)), np.zeros(len(self._truths))
        best, done = np.inf, 0
        while len(alive) and done < count:
            step = min(_FIRST_POINTS + done, 20_000 // len(alive) + 1)
            sums += self._distances(alive, slice(done, done + step)).sum(axis=1)
            if not done:
                best = self._in_full(int(sums.argmin()), np.sum)
            done += step
            alive, sums = alive[sums < best], sums[sums < best]
        return float(sums.min(initial=best)) / int(count)

    def _in_full(self, symmetry: int, reduce: Callable[[Floats], np.floating]) -> float:
        return float(reduce(self._distances(slice(symmetry, symmetry + 1), slice(None))))

    def _distances(self, symmetries: slice | np.ndarray, points: slice) -> Floats:
        chosen, truths = self._points[:, points], self._truths[symmetries]
        true = (truths.reshape(-1, 4) @ chosen).reshape(len(truths), 3, -1)
        estimated = self._estimate @ chosen
        if not self._projects:
            return lengths((true - estimated).swapaxes(1, 2))
        with np.errstate(all="ignore"):
            pixels = true[:, :2] / true[:, 2:] - estimated[:2] / estimated[2]
        in_front = (true[:, 2] > 0) & (estimated[2] > 0)
        return np.where(in_front, lengths(pixels.swapaxes(1, 2)), np.inf)
