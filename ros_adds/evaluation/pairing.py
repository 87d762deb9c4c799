"""Turns one message of estimates into frames, by pairing its poses with ground truth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ros_adds.evaluation.field_of_view import FieldOfView
from ros_adds.evaluation.matching import Match, match
from ros_adds.evaluation.pending import Waiting
from ros_adds.evaluation.rows import Frame, Status
from ros_adds.evaluation.target import Target
from ros_adds.geometry.pose import Pose
from ros_adds.metrics.table import METRICS, Needs
from ros_adds.streams.lookup import LookupFailure

_STATUSES = {
    LookupFailure.TRUTH: Status.NO_GROUND_TRUTH,
    LookupFailure.TRUTH_YET: Status.NO_GROUND_TRUTH,
    LookupFailure.TRANSFORM: Status.NO_TRANSFORM,
    LookupFailure.TRANSFORM_YET: Status.NO_TRANSFORM,
    LookupFailure.PATH: Status.NO_TRANSFORM,
}
_WITHOUT_ESTIMATE = (Status.MISSED, Status.OUT_OF_VIEW)
_ONLY_DETECTION = Match(0, None)


def left_out(waiting: Waiting, targets: list[Target], status: Status) -> list[Frame]:
    """The frames of an estimate that cannot be judged."""
    lacks_pose = not waiting.estimate.detections
    frames = [Frame(*_head(waiting, target, status), lacks_pose=lacks_pose) for target in targets]
    return frames + _surplus(waiting, targets, len(waiting.estimate.detections) - len(targets))


@dataclass(slots=True, eq=False)
class Pairing:
    """An estimate with its ground truth, yet to be made into frames.

    `truths[t][d]` is target t's pose in `frame_ids[d]`, that of detection d. Only as many
    detections count as there are targets: the robot would take the confident ones, not the lucky.
    """

    waiting: Waiting
    targets: list[Target]
    views: list[FieldOfView]
    frame_ids: Sequence[str | None]
    truths: list[list[Pose | LookupFailure]]

    @property
    def needs_matching(self) -> bool:
        """Which takes a search for each instance, or more, so the node may have to shed it."""
        return len(self.targets) > 1 and bool(self.waiting.estimate.detections)

    def frames(self) -> list[Frame]:
        """One for each target, and one for each pose that is left over."""
        if self.needs_matching:
            return next(filter(None, self.steps()))
        has_truth = not isinstance(self.truths[0][0], LookupFailure)
        return self._frames(
            {0: _ONLY_DETECTION} if has_truth and self.waiting.estimate.detections else {}
        )

    def steps(self) -> Iterator[list[Frame] | None]:
        """Where it `needs_matching`: None after each search, and at last the frames."""
        detections = self.waiting.estimate.detections[: len(self.targets)]
        matched = yield from match(self.targets, self.truths, detections)
        yield self._frames(matched)

    def _frames(self, matched: dict[int, Match]) -> list[Frame]:
        frames, left_over = [], len(self.waiting.estimate.detections)
        lacks_pose = left_over == len(matched)  # for any target that is not matched
        for index in range(len(self.targets)):
            found = matched.get(index)
            frame = self._paired(index, found) if found else self._unpaired(index, lacks_pose)
            frames.append(frame)
            left_over -= frame.status not in _WITHOUT_ESTIMATE
        return frames + _surplus(self.waiting, self.targets, left_over) if left_over > 0 else frames

    def _paired(self, index: int, found: Match) -> Frame:
        target, estimate = self.targets[index], self.waiting.estimate
        truth, detection = self.truths[index][found.detection], estimate.detections[found.detection]
        assert not isinstance(truth, LookupFailure)
        sight = target.sight(estimate.time, self.frame_ids[found.detection], truth)
        offered, depth = Needs.CAMERA if sight.camera else Needs.POSES, None
        if sight.camera and target.camera and target.settings.needs is Needs.DEPTH:
            depth = target.camera.depth(estimate.time, sight.camera)
            offered = Needs.CAMERA if depth is None else Needs.DEPTH
        if METRICS[target.settings.metrics[0]].needs > offered:
            return Frame(*_head(self.waiting, target, Status.NO_GROUND_TRUTH))
        head = _head(self.waiting, target, Status.SCORED)
        placed, move = target.placed_by(detection), target.move_by_arrival(estimate)
        return Frame(*head, sight, detection, placed, depth, found.nearest, move)

    def _unpaired(self, index: int, lacks_pose: bool) -> Frame:
        target, time, truth = self.targets[index], self.waiting.estimate.time, self.truths[index][0]
        for each in self.truths[index]:
            if isinstance(each, LookupFailure):
                return Frame(*_head(self.waiting, target, _STATUSES[each]), lacks_pose=lacks_pose)
        assert not isinstance(truth, LookupFailure)
        status = self.views[index].status_of_absence(time, self.frame_ids[0], truth)
        return Frame(
            *_head(self.waiting, target, status), target.sight(time, self.frame_ids[0], truth)
        )


def _head(
    waiting: Waiting, target: Target, status: Status
) -> tuple[str, int, int, Status, float | None, int]:
    """The first fields of a `Frame`."""
    estimate, received = waiting
    return target.name, estimate.time, estimate.stamp, status, estimate.latency, received


def _surplus(waiting: Waiting, targets: list[Target], count: int) -> list[Frame]:
    return [Frame(*_head(waiting, targets[0], Status.UNMATCHED), is_surplus=True)] * count
