"""Holds one source's estimates until their ground truth is known, then makes their frames."""

from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from ros_adds import limits
from ros_adds.evaluation.field_of_view import FieldOfView
from ros_adds.evaluation.missed.absences import Absences
from ros_adds.evaluation.missed.schedule import RateStatus, Schedule
from ros_adds.evaluation.missed.silences import Silences
from ros_adds.evaluation.pairing import Pairing, Sights, Truths, left_out
from ros_adds.evaluation.pending import Judged, Pending, Waiting
from ros_adds.evaluation.rows import Frame, Status, Withdrawal
from ros_adds.evaluation.target import Target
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

    def admit(self, estimates: list[Estimate], now: int) -> None:
        for estimate in estimates:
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
        ready = self.pending.count_until(until)
        while done < ready:
            # Where the first may have to wait, the look-ups of the others might be in vain.
            batch = queue[done : done + 1 if may_wait else ready]
            has_room = len(queue) - done <= limits.MESSAGE_RATE
            if (frames := self._judge_all(batch, now, may_wait, may_wait and has_room)) is None:
                until = batch[0].estimate.time
                break
            settled += frames
            done += len(batch)
        del queue[:done]
        self.pending.forget()
        if final:  # a lone last stamp counts only once it is judged
            settled += self._recount(now, final=True)
        if may_wait:
            until = min(until, self._overtaken_since())
        settled += self._missed(until, self.frame_id, may_wait=may_wait)
        # Estimates on another clock may lie ahead of all ground truth, and would wait for ever.
        while may_wait and queue and now - queue[-1].received > self.schedule.max_latency:
            settled += left_out(queue.pop(), self.targets, Status.NO_GROUND_TRUTH)
        self._forget(until, FOREVER if may_wait else now, final=final)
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

    def _missed(self, until: int, frame_id: str | None, *, may_wait: bool) -> list[Frame]:
        return [
            f for each in self._silences for f in each.settle(until, frame_id, may_wait=may_wait)
        ]

    def _forget(self, until: int, replayed: int, *, final: bool) -> None:
        """Once a second is enough. Past `replayed`, one body's samples may lead another's."""
        schedule = self.schedule
        reached = min(until, max(schedule.truth_time, self.latest_time or NEVER))
        if final or abs(reached - self._forgotten_at) >= SECOND:
            self._forgotten_at, before = reached, schedule.forget(min(until, schedule.present))
            known = until if final else min(max(schedule.truth_time, reached), replayed)
            for silences, absences in zip(self._silences, self.absences.values(), strict=True):
                silences.forget(before, schedule.newest_time)
                absences.follow(known, has_ended=final)

    def _judge_all(
        self, batch: list[Waiting], now: int, is_live: bool, may_wait: bool
    ) -> list[Settled] | None:
        """With the frames that were missed before each, which are judged in its frame."""
        truths = Truths(self.targets, [each.estimate for each in batch])
        settled, missed, time = list[Settled](), list[Frame](), NEVER
        for waiting in batch:
            frame_id = self.frame_id
            if (frames := self._judge(waiting, truths, now, may_wait)) is None:
                return None
            if self._frame_id != frame_id:
                missed += self._missed(time, frame_id, may_wait=is_live)
            settled += frames
            time = waiting.estimate.time
        missed += self._missed(time, self.frame_id, may_wait=is_live)
        return sorted([*missed, *settled], key=attrgetter("time")) if missed else settled

    def _judge(
        self, waiting: Waiting, truths: Truths, now: int, may_wait: bool
    ) -> Sequence[Settled] | None:
        """The estimate's frames, or None while something that it needs may still come."""
        targets, estimate = self.targets, waiting.estimate
        if estimate.is_ambiguous:
            return left_out(waiting, targets, Status.UNMATCHED)
        # A fixed ground truth would bear out a wild stamp too.
        if (estimate.is_wild and targets[0].truth.is_fixed) or self.schedule.is_too_late(
            estimate.time
        ):
            return left_out(waiting, targets, Status.NO_GROUND_TRUTH)
        if earlier := self.pending.earlier(estimate):
            self.pending.note_repeat(estimate, earlier.estimate)
            if estimate.is_absent:
                return []
            if not earlier.estimate.is_absent:
                return left_out(waiting, targets, Status.UNMATCHED)
        frame_ids = [self._named_frame_id or d.frame for d in estimate.detections[: len(targets)]]
        frame_id = frame_ids[0] if frame_ids else self.frame_id
        sights = [truths.at(estimate.time, each) for each in (frame_id, *frame_ids[1:])]
        if may_wait and now - waiting.received < self._longest_wait(estimate, sights[0]):
            return None
        # One wrong frame_id must not replace a good one.
        if frame_ids and (self._frame_id is None or sights[0][0] is not LookupFailure.PATH):
            self._frame_id = frame_id
        if estimate.is_wild and not isinstance(sights[0][0], LookupFailure):
            self.schedule.confirm(waiting)
        pairing = Pairing(waiting, targets, self._views, frame_id, sights, truths.moves)
        frames = [] if pairing.needs_matching else pairing.frames()
        self.pending.remember(Judged(estimate, frames if estimate.is_absent else ()))
        settled: Sequence[Settled] = frames if frames else (pairing,)
        return [*map(Withdrawal, earlier.frames), *settled] if earlier else settled

    def _longest_wait(self, estimate: Estimate, sights: Sights) -> int:
        """For whatever the estimate still lacks."""
        lacking = [each for each in sights if isinstance(each, LookupFailure)]
        if any(failure.awaits_sample for failure in lacking):
            # One instance whose tracker has gone silent must not hold up the others.
            are_others_ready = len(lacking) < len(sights)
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
