"""Matches the detections of one class to the objects of that class."""

import heapq
import math
from collections.abc import Generator, Sequence
from typing import NamedTuple

from ros_adds.geometry.matrices import matrices
from ros_adds.geometry.pose import Pose, relative
from ros_adds.metrics.model import Model


class Candidate(NamedTuple):
    """An object and a detection that may be of it."""

    model: Model
    truth: Pose
    estimate: Pose


class Match(NamedTuple):
    detection: int
    adds: float | None  # metres, where matching has computed it


def match(
    candidates: Sequence[Sequence[Candidate | None]],
) -> Generator[None, None, dict[int, Match]]:
    """By the object's index, taking the pair of least ADD-S first. It pauses after each search.

    Least total error would be wrong here: it may trade a perfect match away to shorten a lost one.
    """
    queue = [
        (_lower_bound(*candidate), False, target, detection, candidate)
        for target, row in enumerate(candidates)
        for detection, candidate in enumerate(row)
        if candidate is not None
    ]
    heapq.heapify(queue)
    matched: dict[int, Match] = {}
    taken, most = set(), min(len(candidates), len(candidates[0]))
    while queue and len(matched) < most:
        error, exact, target, detection, candidate = heapq.heappop(queue)
        if target in matched or detection in taken:
            continue
        if exact:
            matched[target] = Match(detection, error)
            taken.add(detection)
            continue
        model, truth, estimate = candidate
        error = float(model.relative_adds(matrices([relative(estimate, truth)]))[0])
        heapq.heappush(queue, (error, True, target, detection, candidate))
        yield
    return matched


def _lower_bound(model: Model, truth: Pose, estimate: Pose) -> float:
    return math.dist(truth[:3], estimate[:3]) - 2 * model.reach
