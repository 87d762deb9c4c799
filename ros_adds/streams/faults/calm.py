"""Finds the stretches of a recording in which no step would have anything to mend.

Most of a mocap's samples lie in such stretches. Telling so for thousands at once takes a fifth of
the time that the steps take for each by itself.
"""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from ros_adds.geometry.pose import Pose
from ros_adds.streams.faults.freezes import MEMORY
from ros_adds.streams.faults.swaps import SQUARED_COSINE, SQUARED_METRES
from ros_adds.timing import SECOND

_LONGEST_GAP = SECOND // 2
_FEWEST = 50  # samples that are worth passing by


def calm_stretches(times: Sequence[int], poses: Sequence[Pose], period: int) -> list[range]:
    """The places of samples that may pass the steps by. `period` is the stream's, or 0.

    Each stretch is followed by enough calm samples for the steps to find their feet again.
    """
    if len(times) < _FEWEST:
        return []
    elapsed = np.fromiter(map(times[0].__rsub__, times), float, len(times))
    numbers = np.fromiter(chain.from_iterable(poses), float, 7 * len(poses)).reshape(-1, 7).T.copy()
    place, turn, gaps = numbers[:3], numbers[3:], np.diff(elapsed)[1:]
    new, last, earlier = slice(2, None), slice(1, -1), slice(None, -2)
    with np.errstate(all="ignore"):
        cosines = (turn[:, new] * turn[:, last]).sum(axis=0) ** 2
        steps = ((place[:, new] - place[:, last]) ** 2).sum(axis=0)
        is_usable = ((place**2).sum(axis=0) < 1e17) & (abs((turn**2).sum(axis=0) - 1) < 0.5)
    usual = max(period, gaps.clip(0, _LONGEST_GAP).mean())
    is_calm = (gaps > max(usual / 3, SECOND / 4000)) & (gaps < _LONGEST_GAP)  # no bunch
    is_calm &= (steps < SQUARED_METRES) & (cosines > SQUARED_COSINE) & (cosines < 1.01)  # no jump
    is_calm &= (steps > 0) & (place[:, new] != place[:, earlier]).any(axis=0)  # no repeat
    is_calm &= is_usable[new] & is_usable[last] & place[:, new].any(axis=0)  # not hidden
    edges = np.flatnonzero(np.diff(is_calm, prepend=False, append=False)).reshape(-1, 2) + 2
    stretches = []
    for start, stop in edges[edges[:, 1] - edges[:, 0] > _FEWEST].tolist():
        stop = start + int(elapsed[start:stop].searchsorted(elapsed[stop - 3] - MEMORY))
        if stop - start > _FEWEST:
            stretches.append(range(start + 1, stop))
    return stretches
