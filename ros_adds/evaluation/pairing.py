"""Turns one message of estimates into rows, by pairing its poses with ground truth."""

from ros_adds.evaluation.matching import Candidate, match
from ros_adds.evaluation.rows import Row, Status
from ros_adds.evaluation.target import Target
from ros_adds.geometry.pose import Pose, compose, normalised
from ros_adds.metrics.table import METRICS, Needs
from ros_adds.streams.estimates import Estimate
from ros_adds.streams.lookup import LookupFailure

_STATUSES = {
    LookupFailure.TRUTH: Status.NO_GROUND_TRUTH,
    LookupFailure.TRUTH_YET: Status.NO_GROUND_TRUTH,
    LookupFailure.TRANSFORM: Status.NO_TRANSFORM,
    LookupFailure.TRANSFORM_YET: Status.NO_TRANSFORM,
    LookupFailure.PATH: Status.NO_TRANSFORM,
}


def row_of(estimate: Estimate, segment: int, target: Target, status: Status) -> Row:
    return Row(estimate.stamp, segment, target.name, status, estimate.latency)


def pair(
    estimate: Estimate,
    segment: int,
    targets: list[Target],
    frames: list[str],
    truths: list[list[Pose | LookupFailure]],
) -> list[Row]:
    """One row for each target, and one for each pose that is left over.

    `truths[t][d]` is target t's pose in `frames[d]`, the frame of detection d. Only as many
    detections count as there are targets: the robot would take the confident ones, not the lucky.
    """
    candidates: list[list[Candidate | None]] = [
        [
            None
            if isinstance(truth, LookupFailure)
            else Candidate(
                target.model,
                truth,
                compose(normalised(seen.pose), target.settings.estimate_offset),
            )
            for truth, seen in zip(own, estimate.detections, strict=False)
        ]
        for target, own in zip(targets, truths, strict=True)
    ]
    if len(targets) > 1:
        matched = match(candidates)
    else:
        matched = {0: 0} if candidates[0] and candidates[0][0] else {}
    rows = []
    left_over = len(estimate.detections)
    for index, (target, own) in enumerate(zip(targets, truths, strict=True)):
        failure = next((truth for truth in own if isinstance(truth, LookupFailure)), None)
        candidate = candidates[index][matched[index]] if index in matched else None
        row = row_of(
            estimate,
            segment,
            target,
            Status.SCORED if candidate else _STATUSES[failure] if failure else Status.MISSED,
        )
        if candidate:
            row.frame = frames[matched[index]]
            row.truth, row.estimate = candidate.truth, candidate.estimate
            _add_view(row, target, estimate.time)
        left_over -= row.status != Status.MISSED
        rows.append(row)
    return rows + [
        row_of(estimate, segment, targets[0], Status.UNMATCHED) for _ in range(left_over)
    ]


def _add_view(row: Row, target: Target, time: int) -> None:
    if target.camera is None:
        return
    row.view = view = target.camera.view(row.stamp, row.frame, time)
    if METRICS[target.settings.metrics[0]].needs > (view.offers if view else Needs.POSES):
        row.status = Status.NO_GROUND_TRUTH
