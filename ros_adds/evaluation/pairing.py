"""Turns one message of estimates into rows, by pairing its poses with ground truth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ros_adds.evaluation.conditions import note_truth
from ros_adds.evaluation.field_of_view import FieldOfView
from ros_adds.evaluation.matching import Candidate, Match, match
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
        return next(filter(None, self.steps()))

    def steps(self) -> Iterator[list[Row] | None]:
        """None after each search, and at last the rows."""
        candidates = list(map(self._candidates, self.targets, self.truths))
        if self.needs_matching:
            matched = yield from match(candidates)
        else:
            matched = {0: Match(0, None)} if any(candidates[0]) else {}
        rows = [self._row(index, own, matched.get(index)) for index, own in enumerate(candidates)]
        taken = sum(row.status not in (Status.MISSED, Status.OUT_OF_VIEW) for row in rows)
        yield rows + _surplus(self.estimate, self.targets, len(self.estimate.detections) - taken)

    def _candidates(
        self, target: Target, truths: list[Pose | LookupFailure]
    ) -> list[Candidate | None]:
        offset = target.settings.estimate_offset
        return [
            None
            if isinstance(truth, LookupFailure)
            else Candidate(target.model, truth, compose(normalised(seen.pose), offset))
            for truth, seen in zip(truths, self.estimate.detections, strict=False)
        ]

    def _row(self, index: int, candidates: list[Candidate | None], found: Match | None) -> Row:
        estimate, target, truths = self.estimate, self.targets[index], self.truths[index]
        if found and (candidate := candidates[found.detection]):
            row = _row(estimate, target, Status.SCORED)
            note_truth(row, target, estimate.time, self.frames[found.detection], candidate.truth)
            row.estimate = candidate.estimate
            row.detection = estimate.detections[found.detection]
            if found.adds is not None:
                row.errors["adds_m"] = found.adds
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
    if target.camera is None or target.needs < Needs.CAMERA:
        return
    row.view = view = target.camera.view(time, row.frame)
    if METRICS[target.settings.metrics[0]].needs > (view.offers if view else Needs.POSES):
        row.status = Status.NO_GROUND_TRUTH
