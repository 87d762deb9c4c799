"""Turns one message of estimates into rows, by pairing its poses with ground truth."""

from collections.abc import Sequence

from ros_adds.evaluation.field_of_view import FieldOfView
from ros_adds.evaluation.matching import Candidate, match
from ros_adds.evaluation.rows import Row, Status
from ros_adds.evaluation.target import Target
from ros_adds.geometry.pose import Pose, compose, normalised
from ros_adds.metrics.table import METRICS, Needs
from ros_adds.streams.estimates import Estimate
from ros_adds.streams.lookup import LookupFailure
from ros_adds.streams.timeline import segment_of

_STATUSES = {
    LookupFailure.TRUTH: Status.NO_GROUND_TRUTH,
    LookupFailure.TRUTH_YET: Status.NO_GROUND_TRUTH,
    LookupFailure.TRANSFORM: Status.NO_TRANSFORM,
    LookupFailure.TRANSFORM_YET: Status.NO_TRANSFORM,
    LookupFailure.PATH: Status.NO_TRANSFORM,
}


def left_out(estimate: Estimate, targets: list[Target], status: Status) -> list[Row]:
    """The rows of an estimate that cannot be judged."""
    rows = [_row(estimate, target, status) for target in targets]
    return rows + _surplus(estimate, targets, len(estimate.detections) - len(targets))


def pair(
    estimate: Estimate,
    targets: list[Target],
    views: list[FieldOfView],
    frames: Sequence[str | None],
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
        if candidate := candidates[index][matched[index]] if index in matched else None:
            row = _row(estimate, target, Status.SCORED)
            row.frame = frames[matched[index]] or ""
            row.truth, row.estimate = candidate.truth, candidate.estimate
            _add_view(row, target, estimate.time)
        elif failure is not None:
            row = _row(estimate, target, _STATUSES[failure])
        else:
            assert not isinstance(own[0], LookupFailure)
            status = views[index].status_of_absence(estimate.time, frames[0], own[0])
            row = _row(estimate, target, status)
        left_over -= bool(candidate or failure)
        rows.append(row)
    return rows + _surplus(estimate, targets, left_over) if left_over > 0 else rows


def _row(estimate: Estimate, target: Target, status: Status) -> Row:
    return Row(estimate.stamp, segment_of(estimate.time), target.name, status, estimate.latency)


def _surplus(estimate: Estimate, targets: list[Target], count: int) -> list[Row]:
    rows = [_row(estimate, targets[0], Status.UNMATCHED) for _ in range(count)]
    for row in rows:
        row.is_surplus = True
    return rows


def _add_view(row: Row, target: Target, time: int) -> None:
    if target.camera is None or target.needs < Needs.CAMERA:
        return
    row.view = view = target.camera.view(time, row.frame)
    if METRICS[target.settings.metrics[0]].needs > (view.offers if view else Needs.POSES):
        row.status = Status.NO_GROUND_TRUTH
