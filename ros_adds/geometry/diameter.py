"""The largest distance between two points, exactly.

A convex hull does not help with a sphere, where every vertex lies on it, so pairs of KD-tree cells
are discarded by an upper bound instead.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ros_adds.geometry.boxes import enclose, kd_order, padded
from ros_adds.geometry.matrices import Floats, lengths

_LEAF = 8
_BATCH = 8192


def diameter(points: Floats) -> float:
    end = points[0]
    for _ in range(4):
        start, end = end, points[lengths(points - end).argmax()]
    best = float(lengths(start - end))
    centred = points - (start + end) / 2
    radii = lengths(centred)
    candidates = centred[radii + radii.max() > best * (1 + 1e-14)]
    return _farthest_pair(candidates, best) if len(candidates) else best


def _farthest_pair(points: Floats, best: float) -> float:
    points = padded(points[kd_order(points, _LEAF)], _LEAF)
    # A fourth coordinate carries the squared radius, so that each box also bounds that.
    lifted = np.column_stack([points, lengths(points) ** 2])
    levels = [enclose(lifted, lifted, _LEAF)]
    while len(levels[-1][0]) > 1:
        levels.append(enclose(*levels[-1], 2))
    leaves = points.reshape(-1, _LEAF, 3)
    work: list[tuple[int, NDArray[Any]]] = [(len(levels) - 1, np.zeros((1, 2), np.intp))]
    while work:
        level, pairs = work.pop()
        pairs = pairs[_squared_bound(*levels[level], pairs) > best * best * (1 + 1e-13)]
        if not len(pairs):
            continue
        if level == 0:
            best = max(best, _largest_distance(leaves[pairs[:, 0]], leaves[pairs[:, 1]]))
            continue
        firsts = leaves[pairs << level, 0]
        best = max(best, float(lengths(firsts[:, 0] - firsts[:, 1]).max()))
        children: NDArray[Any] = (2 * pairs[:, None] + [(0, 0), (0, 1), (1, 0), (1, 1)]).reshape(
            -1, 2
        )
        first, second = children.T
        children = children[(first <= second) & (second < len(levels[level - 1][0]))]
        work += [(level - 1, children[i : i + _BATCH]) for i in range(0, len(children), _BATCH)]
    return best


def _squared_bound(low: Floats, high: Floats, pairs: NDArray[np.intp]) -> Floats:
    low_a, high_a, low_b, high_b = (side[end] for end in pairs.T for side in (low, high))
    corners = lengths(np.maximum(high_a - low_b, high_b - low_a)[:, :3]) ** 2
    # |p - q|² = 2|p|² + 2|q|² - |p + q|², which is tight for round shapes.
    sums = np.maximum(np.maximum(low_a + low_b, -high_a - high_b), 0)[:, :3]
    return np.asarray(np.minimum(corners, 2 * (high_a + high_b)[:, 3] - lengths(sums) ** 2))


def _largest_distance(a: Floats, b: Floats) -> float:
    squared = (lengths(a) ** 2)[:, :, None] + (lengths(b) ** 2)[:, None] - 2 * a @ b.swapaxes(1, 2)
    return float(np.sqrt(squared.max()))
