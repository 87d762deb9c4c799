"""Matches the detections of one class to the objects of that class."""

import heapq
import math
from collections.abc import Sequence
from typing import NamedTuple

from ros_adds.geometry.matrices import matrices
from ros_adds.geometry.pose import Pose, relative
from ros_adds.metrics.model import Model


class Candidate(NamedTuple):
    """An object and a detection that may be of it."""

    model: Model
    truth: Pose
    estimate: Pose


def match(candidates: Sequence[Sequence[Candidate | None]]) -> dict[int, int]:
    """Object index to detection index, taking the pair of least ADD-S first.

    Least total error would be wrong here: it may trade a perfect match away to shorten a lost one.
    """
    queue = [
        (_lower_bound(*candidate), False, target, detection, candidate)
        for target, row in enumerate(candidates)
        for detection, candidate in enumerate(row)
        if candidate is not None
    ]
    heapq.heapify(queue)
    matched: dict[int, int] = {}
    while queue:
        _, exact, target, detection, candidate = heapq.heappop(queue)
        if target in matched or detection in matched.values():
            continue
        if exact:
            matched[target] = detection
            continue
        model, truth, estimate = candidate
        error = float(model.relative_adds(matrices([relative(estimate, truth)]))[0])
        heapq.heappush(queue, (error, True, target, detection, candidate))
    return matched


def _lower_bound(model: Model, truth: Pose, estimate: Pose) -> float:
    return math.dist(truth[:3], estimate[:3]) - 2 * model.reach
