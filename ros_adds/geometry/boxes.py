"""An implicit KD-tree: an order of the points in which aligned blocks are compact."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ros_adds.geometry.matrices import Floats


def kd_order(points: Floats, block: int) -> NDArray[np.intp]:
    """Indices such that each aligned run of `block * 2**k` points is a cell of a KD-tree."""
    count = len(points)
    order = np.arange(count)
    columns = np.ascontiguousarray((points - points[0]).T, dtype=np.float32)
    size = block << ((count - 1) // block).bit_length()
    while size > block:
        whole = count - count % size
        moves = np.arange(count)
        for start, stop in ((0, whole), (whole, count)):
            width = min(size, stop - start)
            if width > size // 2:
                cells = columns[:, start:stop].reshape(3, -1, width)
                moves[start:stop] = start + _halve(cells, size // 2)
        order, columns = order[moves], columns.take(moves, axis=1)
        size //= 2
    return order


def _halve(cells: NDArray[Any], split: int) -> NDArray[np.intp]:
    """Flat indices that part each cell along its widest axis."""
    _, count, width = cells.shape
    starts = np.arange(count) * width
    flat = cells.reshape(3, -1)
    extent = np.maximum.reduceat(flat, starts, axis=1) - np.minimum.reduceat(flat, starts, axis=1)
    keys = cells[extent.argmax(axis=0), np.arange(count)]
    return np.asarray((np.argpartition(keys, split, axis=1) + starts[:, None]).ravel())


def enclose(low: Floats, high: Floats, block: int) -> tuple[Floats, Floats]:
    """The box around each run of `block` boxes; a point is a box with equal corners."""
    starts = np.arange(0, len(low), block)
    return np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts)


def padded(points: Floats, block: int) -> Floats:
    """The points with the last one repeated up to a whole number of blocks."""
    return np.concatenate([points, np.repeat(points[-1:], -len(points) % block, axis=0)])
