"""Turns one message of estimates into rows, by pairing its poses with ground truth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ros_adds.evaluation.conditions import note_truth
from ros_adds.evaluation.field_of_view import FieldOfView
from ros_adds.evaluation.matching import Match, match
from ros_adds.evaluation.rows import Row, Status
from ros_adds.evaluation.target import Target
from ros_adds.geometry.pose import Pose
from ros_adds.metrics.table import METRICS, Needs
from ros_adds.streams.estimates import Estimate
from ros_adds.streams.lookup import LookupFailure
from ros_adds.timing import segment_of

_STATUSES = {
    LookupFailure.TRUTH: Status.NO_GROUND_TRUTH,
    LookupFailure.TRUTH_YET: Status.NO_GROUND_TRUTH,
    LookupFailure.TRANSFORM: Status.NO_TRANSFORM,
    LookupFailure.TRANSFORM_YET: Status.NO_TRANSFORM,
    LookupFailure.PATH: Status.NO_TRANSFORM,
}
_WITHOUT_ESTIMATE = (Status.MISSED, Status.OUT_OF_VIEW)
_ONLY_DETECTION = Match(0, None)


def left_out(estimate: Estimate, targets: list[Target], status: Status) -> list[Row]:
    """The rows of an estimate that cannot be judged."""
    rows = [_row(estimate, target, status) for target in targets]
    return rows + _surplus(estimate, targets, len(estimate.detections) - len(targets))


@dataclass(slots=True, eq=False)
class Pairing:
    """An estimate with its ground truth, yet to be made into rows.

    `truths[t][d]` is target t's pose in `frames[d]`, the frame of detection d. Only as many
    detections count as there are targets: the robot would take the confident ones, not the lucky.
    """

    estimate: Estimate
    targets: list[Target]
    views: list[FieldOfView]
    frames: Sequence[str | None]
    truths: list[list[Pose | LookupFailure]]

    @property
    def needs_matching(self) -> bool:
        """Which takes a search for each instance, or more, so the node may have to shed it."""
        return len(self.targets) > 1 and bool(self.estimate.detections)

    def rows(self) -> list[Row]:
        """One for each target, and one for each pose that is left over."""
        if self.needs_matching:
            return next(filter(None, self.steps()))
        is_paired = self.estimate.detections and not isinstance(self.truths[0][0], LookupFailure)
        return self._rows({0: _ONLY_DETECTION} if is_paired else {})

    def steps(self) -> Iterator[list[Row] | None]:
        """Where it `needs_matching`: None after each search, and at last the rows."""
        detections = self.estimate.detections[: len(self.targets)]
        matched = yield from match(self.targets, self.truths, detections)
        yield self._rows(matched)

    def _rows(self, matched: dict[int, Match]) -> list[Row]:
        rows, left_over = [], len(self.estimate.detections)
        for index in range(len(self.targets)):
            rows.append(row := self._row(index, matched.get(index)))
            left_over -= row.status not in _WITHOUT_ESTIMATE
        return rows + _surplus(self.estimate, self.targets, left_over) if left_over > 0 else rows

    def _row(self, index: int, found: Match | None) -> Row:
        estimate, target, truths = self.estimate, self.targets[index], self.truths[index]
        if found and not isinstance(truth := truths[found.detection], LookupFailure):
            row = _row(estimate, target, Status.SCORED)
            note_truth(row, target, estimate.time, self.frames[found.detection], truth)
            row.detection = estimate.detections[found.detection]
            row.estimate = target.placed_by(row.detection)
            if found.adds is not None:
                row.errors["adds_m"] = found.adds
            if target.needs is not Needs.POSES:
                _add_view(row, target, estimate.time)
            return row
        for truth in truths:
            if isinstance(truth, LookupFailure):
                return _row(estimate, target, _STATUSES[truth])
        assert not isinstance(truths[0], LookupFailure)
        status = self.views[index].status_of_absence(estimate.time, self.frames[0], truths[0])
        row = _row(estimate, target, status)
        note_truth(row, target, estimate.time, self.frames[0], truths[0])
        return row


def _row(estimate: Estimate, target: Target, status: Status) -> Row:
    segment, latency = segment_of(estimate.time), estimate.latency
    return Row(estimate.stamp, segment, target.name, status, latency, received=estimate.received)


def _surplus(estimate: Estimate, targets: list[Target], count: int) -> list[Row]:
    rows = [_row(estimate, targets[0], Status.UNMATCHED) for _ in range(count)]
    for row in rows:
        row.is_surplus = True
    return rows


def _add_view(row: Row, target: Target, time: int) -> None:
    if target.camera is None:
        return
    row.view = view = target.camera.view(time, row.frame)
    if METRICS[target.settings.metrics[0]].needs > (view.offers if view else Needs.POSES):
        row.status = Status.NO_GROUND_TRUTH
