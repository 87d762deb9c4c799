"""Holds one source's estimates until their ground truth is known, then makes their frames."""

from typing import NamedTuple

from ros_adds import limits
from ros_adds.evaluation.field_of_view import FieldOfView
from ros_adds.evaluation.missed.absences import Absences
from ros_adds.evaluation.missed.schedule import RateStatus, Schedule
from ros_adds.evaluation.missed.silences import Silences
from ros_adds.evaluation.pairing import Pairing, left_out
from ros_adds.evaluation.pending import Judged, Pending, Waiting
from ros_adds.evaluation.rows import Frame, Status, Withdrawal
from ros_adds.evaluation.target import Target
from ros_adds.geometry.pose import Pose
from ros_adds.metrics.table import Needs
from ros_adds.streams.estimates import Estimate
from ros_adds.streams.lookup import LookupFailure
from ros_adds.timing import FOREVER, NEVER, SECOND

_WAIT_FOR_PATH = 2 * SECOND  # enough to discover /tf_static
_WAIT_FOR_IMAGE = SECOND // 2
_WAIT_FOR_OTHER_INSTANCES = SECOND // 4
_WAIT_FOR_OTHER_LISTS = SECOND // 10

Settled = Frame | Withdrawal | Pairing


class AlignerStatus(NamedTuple):
    """How one source's estimates meet their ground truth. Durations are nanoseconds."""

    rate: RateStatus
    latency: float | None  # seconds, of the latest estimate
    clock_difference: int | None  # how far they trail it, if that can only be a second clock
    repeats: int  # estimates that had the stamp of an earlier one, and another pose
    whole_seconds: int  # those of them whose stamp is a whole second
    contradicted_cameras: list[str]  # objects whose estimates lie outside the camera's image


class Aligner:
    """`targets` are the objects that share the source: several for instances of one class.

    Times are nanoseconds: `now` on the evaluator's own clock, and all others the timeline's.
    """

    def __init__(self, pending: Pending, schedule: Schedule, targets: list[Target]) -> None:
        self.pending, self.schedule, self.targets = pending, schedule, targets
        self._views = [FieldOfView(target, schedule.examples) for target in targets]
        self._silences = list(map(Silences, targets, self._views))
        self.absences = {target.name: Absences(target, schedule) for target in targets}
        self._forgotten_at = NEVER
        self.latest_time: int | None = None  # of the latest to arrive whose stamp was not wild
        self._latest: Estimate | None = None
        self._named_frame_id = self._frame_id = targets[0].settings.estimate_frame

    @property
    def frame_id(self) -> str | None:
        """That of the estimates, in which a frame without one is judged too."""
        examples = self.schedule.examples
        return examples[0].frame if self._frame_id is None and examples else self._frame_id

    def admit(self, estimate: Estimate, now: int) -> None:
        self._latest, waiting = estimate, Waiting(estimate, now)
        if not estimate.is_wild:
            self.latest_time = estimate.time
        self.schedule.admit(waiting)
        self.pending.add(waiting)

    def collect(self, now: int, *, final: bool) -> list[Settled]:
        """All frames that can be settled now, in order; with `final`, nothing more will come."""
        until, may_wait = (FOREVER, False) if final else self.schedule.horizon(now)
        queue, done = self.pending.waiting, 0
        settled = self._recount(now, final=final)
        for waiting in queue:
            time, has_room = waiting.estimate.time, len(queue) - done <= limits.MESSAGE_RATE
            frames = None if time > until else self._judge(waiting, now, may_wait and has_room)
            if frames is None:
                until = min(until, time)
                break
            settled += self._missed(time, may_wait=may_wait)
            settled += frames
            done += 1
        del queue[:done]
        if final:  # a lone last stamp counts only once it is judged
            settled += self._recount(now, final=True)
        if may_wait:
            until = min(until, self._overtaken_since())
        settled += self._missed(until, may_wait=may_wait)
        # Estimates on another clock may lie ahead of all ground truth, and would wait for ever.
        while may_wait and queue and now - queue[-1].received > self.schedule.max_latency:
            settled += left_out(queue.pop(), self.targets, Status.NO_GROUND_TRUTH)
        self._forget(until, final=final)
        return settled

    def excuse_silence(self) -> None:
        """The node has dropped messages, which is no fault of the estimator."""
        if (newest := self.schedule.newest_time) is not None:
            for silences in self._silences:
                silences.excuse(newest)

    def reset(self) -> None:
        """The totals start anew, so no frame that they had is withdrawn or counted again."""
        for silences, absences in zip(self._silences, self.absences.values(), strict=True):
            silences.forget(self.schedule.present + 1, self.schedule.newest_time)
            absences.reset()
        self.pending.repeats = self.pending.whole_seconds = 0

    def status(self) -> AlignerStatus:
        views = zip(self.targets, self._views, strict=True)
        return AlignerStatus(
            self.schedule.status(),
            self._latest.latency if self._latest else None,
            self.schedule.clock_difference(),
            self.pending.repeats,
            self.pending.whole_seconds,
            [target.name for target, view in views if view.is_contradicted],
        )

    def _recount(self, now: int, *, final: bool) -> list[Settled]:
        """The withdrawal of missed frames that came after all, or were not due."""
        due = self.schedule.due(now, final=final)
        return [each for silences in self._silences for each in silences.update(due)]

    def _missed(self, until: int, *, may_wait: bool) -> list[Frame]:
        frame_id = self.frame_id
        return [
            f for each in self._silences for f in each.settle(until, frame_id, may_wait=may_wait)
        ]

    def _forget(self, until: int, *, final: bool) -> None:
        """Once a second is enough."""
        schedule = self.schedule
        reached = min(until, max(schedule.truth_time, self.latest_time or NEVER))
        if final or abs(reached - self._forgotten_at) >= SECOND:
            self._forgotten_at, before = reached, schedule.forget(min(until, schedule.present))
            for silences, absences in zip(self._silences, self.absences.values(), strict=True):
                silences.forget(before, schedule.newest_time)
                absences.follow(
                    until if final else max(schedule.truth_time, reached),
                    has_ended=final,
                )

    def _judge(self, waiting: Waiting, now: int, may_wait: bool) -> list[Settled] | None:
        """The estimate's frames, or None while something that it needs may still come."""
        targets, estimate = self.targets, waiting.estimate
        if estimate.is_ambiguous:
            return [*left_out(waiting, targets, Status.UNMATCHED)]
        has_any_stamp = targets[0].truth.is_fixed  # so it would bear out a wild one too
        if (estimate.is_wild and has_any_stamp) or self.schedule.is_too_late(estimate.time):
            return [*left_out(waiting, targets, Status.NO_GROUND_TRUTH)]
        if earlier := self.pending.earlier(estimate):
            self.pending.note_repeat(estimate, earlier.estimate)
            if estimate.is_absent:
                return []
            if not earlier.estimate.is_absent:
                return [*left_out(waiting, targets, Status.UNMATCHED)]
        frame_ids = [self._named_frame_id or d.frame for d in estimate.detections[: len(targets)]]
        truths = [
            _truths(target, estimate.time, frame_ids or [self.frame_id]) for target in targets
        ]
        if may_wait and now - waiting.received < self._longest_wait(estimate, truths):
            return None
        # One wrong frame_id must not replace a good one.
        if frame_ids and (self._frame_id is None or truths[0][0] is not LookupFailure.PATH):
            self._frame_id = frame_ids[0]
        if estimate.is_wild and not isinstance(truths[0][0], LookupFailure):
            self.schedule.confirm(waiting)
        pairing = Pairing(waiting, targets, self._views, frame_ids or [self.frame_id], truths)
        frames = [] if pairing.needs_matching else pairing.frames()
        self.pending.remember(Judged(estimate, frames if estimate.is_absent else ()))
        overruled = map(Withdrawal, earlier.frames) if earlier else ()
        return [*overruled, *frames] if frames else [*overruled, pairing]

    def _longest_wait(self, estimate: Estimate, truths: list[list[Pose | LookupFailure]]) -> int:
        """For whatever the estimate still lacks."""
        lacking = [own[0] for own in truths if isinstance(own[0], LookupFailure)]
        if any(failure.awaits_sample for failure in lacking):
            # One instance whose tracker has gone silent must not hold up the others.
            are_others_ready = len(lacking) < len(truths)
            return _WAIT_FOR_OTHER_INSTANCES if are_others_ready else self.schedule.max_latency
        if LookupFailure.PATH in lacking:
            return _WAIT_FOR_PATH
        target, found = self.targets[0], estimate.detections
        needs_camera = (found and target.settings.needs >= Needs.CAMERA) or target.settings.depth
        if needs_camera and target.camera:
            frame_id = self._named_frame_id or (found[0].frame if found else self.frame_id or "")
            if target.camera.is_behind(estimate.time, frame_id):
                return _WAIT_FOR_IMAGE
        may_grow = self.pending.has_sibling_lists or estimate.is_partial
        return _WAIT_FOR_OTHER_LISTS if may_grow and len(found) < len(self.targets) else 0

    def _overtaken_since(self) -> int:
        """Where a few stamps ran ahead, the frames between are still to come."""
        latest, newest = self.latest_time, self.schedule.newest_time
        is_overtaken = latest and newest and max(latest, self.schedule.present) < newest
        return latest if latest and is_overtaken else FOREVER


def _truths(
    target: Target, time: int, frame_ids: list[str] | list[str | None]
) -> list[Pose | LookupFailure]:
    in_frame = {frame_id: target.truth.at(time, frame_id) for frame_id in set(frame_ids)}
    return [in_frame[frame_id] for frame_id in frame_ids]
