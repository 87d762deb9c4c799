"""Matches the detections of one class to the objects of that class."""

import heapq
from collections import defaultdict
from collections.abc import Generator, Sequence
from typing import NamedTuple

import numpy as np

from ros_adds.evaluation.target import Target
from ros_adds.geometry.matrices import Floats, matrices
from ros_adds.geometry.pose import IDENTITY, Pose, relative
from ros_adds.streams.lookup import LookupFailure
from ros_adds.streams.messages import Detection

Truths = Sequence[Sequence[Pose | LookupFailure]]  # of each target, in each detection's frame


class Match(NamedTuple):
    detection: int
    nearest: tuple[float, float] | None  # mean and largest distance, if matching has searched


def match(
    targets: Sequence[Target], truths: Truths, detections: Sequence[Detection]
) -> Generator[None, None, dict[int, Match]]:
    """By the target's index, taking the pair of least ADD-S first. It pauses after each search.

    Least total error would be wrong here: it may trade a perfect match away to shorten a lost one.
    """
    lower, upper = _bounds(targets, truths, detections)
    matched = {target: Match(detection, None) for target, detection in _unrivalled(lower, upper)}
    taken = {each.detection for each in matched.values()}
    lower[list(matched)] = lower[:, list(taken)] = np.inf
    is_open = np.isfinite(lower)
    queue = [
        (bound, False, target, detection)
        for bound, (target, detection) in zip(
            lower[is_open].tolist(), np.argwhere(is_open).tolist(), strict=True
        )
    ]
    heapq.heapify(queue)
    searched: dict[tuple[int, int], tuple[float, float]] = {}
    while queue and len(matched) < len(detections):
        error, is_exact, target, detection = heapq.heappop(queue)
        truth = truths[target][detection]
        if target in matched or detection in taken or isinstance(truth, LookupFailure):
            continue
        if is_exact:
            matched[target] = Match(detection, searched[target, detection])
            taken.add(detection)
            continue
        offset = relative(targets[target].placed_by(detections[detection]), truth)
        error, largest = targets[target].model.nearest_distances(matrices([offset]))[0].tolist()
        searched[target, detection] = error, largest
        heapq.heappush(queue, (error, True, target, detection))
        yield
    return matched


def _bounds(targets: Sequence[Target], truths: Truths, detections: Sequence[Detection]) -> Floats:
    """The least and the most that ADD-S can be, by target and detection; infinite without truth."""
    bounds = np.empty((2, len(targets), len(detections)))
    alike, in_frame = defaultdict(list), defaultdict(list)
    for index, target in enumerate(targets):
        alike[target.model, target.settings.estimate_offset].append(index)
    for index, detection in enumerate(detections):
        in_frame[detection.frame].append(index)
    for (model, _), rows in alike.items():
        for columns in in_frame.values():
            own = [truths[row][columns[0]] for row in rows]
            true = matrices(IDENTITY if isinstance(each, LookupFailure) else each for each in own)
            estimated = matrices(targets[rows[0]].placed_by(detections[k]) for k in columns)
            found = model.adds_bounds(true, estimated)
            found[:, [isinstance(each, LookupFailure) for each in own]] = np.inf
            bounds[:, np.array(rows)[:, None], columns] = found
    return bounds


def _unrivalled(lower: Floats, upper: Floats) -> list[list[int]]:
    """The pairs that are surely better than any other of their target or their detection."""
    targets, nearest = np.arange(len(lower)), lower.argmin(axis=1)
    most = upper[targets, nearest]
    for_target = (lower <= most[:, None]).sum(axis=1)
    for_detection = (lower[:, nearest] <= most).sum(axis=0)
    is_sure = (for_target == 1) & (for_detection == 1) & np.isfinite(most)
    return list(np.column_stack([targets, nearest])[is_sure].tolist())
