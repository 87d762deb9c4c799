"""Turns one message of estimates into frames, by pairing its poses with ground truth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ros_adds.evaluation.field_of_view import FieldOfView
from ros_adds.evaluation.matching import Match, match
from ros_adds.evaluation.pending import Waiting
from ros_adds.evaluation.rows import NO_SIGHT, Frame, Sight, Status
from ros_adds.evaluation.target import Moves, Target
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
_WITHOUT_ESTIMATE = (Status.MISSED, Status.OUT_OF_VIEW)
_ONLY_DETECTION = Match(0, None)

Sights = Sequence[Sight | LookupFailure]  # of each target


def left_out(waiting: Waiting, targets: list[Target], status: Status) -> list[Frame]:
    """The frames of an estimate that cannot be judged."""
    lacks_pose = not waiting.estimate.detections
    frames = [_frame(waiting, target, status, lacks_pose=lacks_pose) for target in targets]
    return frames + _surplus(waiting, targets, len(waiting.estimate.detections) - len(targets))


class Truths:
    """The ground truth of some estimates. It is looked up for all of them, when one asks."""

    def __init__(self, targets: list[Target], estimates: list[Estimate]) -> None:
        self._targets, self._estimates = targets, estimates
        self._by_frame_id: dict[str | None, dict[int, Sights]] = {}

    def at(self, time: int, frame_id: str | None) -> Sights:
        if frame_id not in self._by_frame_id:
            times = sorted(self._times.get(frame_id, {}) | self._times[None])
            sights = zip(*[each.sights(times, frame_id) for each in self._targets], strict=True)
            self._by_frame_id[frame_id] = dict(zip(times, sights, strict=True))
        return self._by_frame_id[frame_id][time]

    @cached_property
    def moves(self) -> list[Moves]:
        """Of each target, by the time that each estimate came."""
        found = [each for each in self._estimates if each.detections]
        return [target.moves_by_arrival(found) for target in self._targets]

    @cached_property
    def _times(self) -> dict[str | None, dict[int, None]]:
        """By the frame of their poses. Those under None may be wanted in any frame."""
        times: dict[str | None, dict[int, None]] = {None: {}}
        is_named, most = self._targets[0].settings.estimate_frame, len(self._targets)
        for each in self._estimates:
            if is_named or not each.detections:
                times[None][each.time] = None
            else:
                for found in each.detections[:most]:
                    times.setdefault(found.frame, {})[each.time] = None
        return times


@dataclass(slots=True, eq=False)
class Pairing:
    """An estimate with its ground truth, yet to be made into frames.

    `sights[d][t]` is target t in the frame of detection d. Only as many detections count as there
    are targets: the robot would take the confident ones, not the lucky.
    """

    waiting: Waiting
    targets: list[Target]
    views: list[FieldOfView]
    frame_id: str | None  # of the first detection
    sights: list[Sights]
    moves: list[Moves]

    @property
    def time(self) -> int:
        return self.waiting.estimate.time

    @property
    def needs_matching(self) -> bool:
        """Which takes a search for each instance, or more, so the node may have to shed it."""
        return len(self.targets) > 1 and bool(self.waiting.estimate.detections)

    def frames(self) -> list[Frame]:
        """One for each target, and one for each pose that is left over."""
        if self.needs_matching:
            return next(filter(None, self.steps()))
        is_paired = self.waiting.estimate.detections and isinstance(self.sights[0][0], Sight)
        return self._frames({0: _ONLY_DETECTION} if is_paired else {})

    def steps(self) -> Iterator[list[Frame] | None]:
        """Where it `needs_matching`: None after each search, and at last the frames."""
        detections = self.waiting.estimate.detections[: len(self.targets)]
        distinct = {id(own): own for own in self.sights}
        poses = {
            key: [each.truth if isinstance(each, Sight) else each for each in own]
            for key, own in distinct.items()
        }
        truths = list(zip(*(poses[id(own)] for own in self.sights), strict=True))
        matched = yield from match(self.targets, truths, detections)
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
        target, (estimate, received) = self.targets[index], self.waiting
        sight, detection = self.sights[found.detection][index], estimate.detections[found.detection]
        assert isinstance(sight, Sight)
        offered, depth = Needs.POSES, None
        if sight.camera:
            sight, depth = target.with_depth(estimate.time, sight)
            depth = depth if target.settings.needs is Needs.DEPTH else None
            offered = Needs.CAMERA if depth is None else Needs.DEPTH
        if METRICS[target.settings.metrics[0]].needs > offered:
            return _frame(self.waiting, target, Status.NO_GROUND_TRUTH)
        return Frame(
            target.name,
            estimate.time,
            estimate.stamp,
            Status.SCORED,
            estimate.latency,
            received,
            sight,
            detection,
            target.placed_by(detection),
            depth,
            found.nearest,
            self.moves[index].get((estimate.time, estimate.arrival)),
        )

    def _unpaired(self, index: int, lacks_pose: bool) -> Frame:
        target, time = self.targets[index], self.waiting.estimate.time
        for each in self.sights:
            if isinstance(failure := each[index], LookupFailure):
                return _frame(self.waiting, target, _STATUSES[failure], lacks_pose=lacks_pose)
        sight = self.sights[0][index]
        assert isinstance(sight, Sight)
        status = self.views[index].status_of_absence(time, self.frame_id, sight.truth)
        return _frame(self.waiting, target, status, target.with_depth(time, sight)[0])


def _frame(
    waiting: Waiting,
    target: Target,
    status: Status,
    sight: Sight = NO_SIGHT,
    *,
    lacks_pose: bool = False,
) -> Frame:
    """Without an estimated pose."""
    estimate, received = waiting
    head = target.name, estimate.time, estimate.stamp, status, estimate.latency, received
    return Frame(*head, sight, lacks_pose=lacks_pose)


def _surplus(waiting: Waiting, targets: list[Target], count: int) -> list[Frame]:
    return [_frame(waiting, targets[0], Status.UNMATCHED)._replace(is_surplus=True)] * count
