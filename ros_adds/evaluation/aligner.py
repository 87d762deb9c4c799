"""Holds one source's estimates until their ground truth is known, then makes their rows."""

from bisect import bisect_left, insort
from collections import OrderedDict
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from ros_adds import limits
from ros_adds.evaluation.field_of_view import FieldOfView
from ros_adds.evaluation.missed.counter import Margins, MissedFrames, RateStatus, TimeFilter
from ros_adds.evaluation.pairing import Pairing, left_out
from ros_adds.evaluation.policy import Policy
from ros_adds.evaluation.rows import Outcome, Row, Status, Withdrawal
from ros_adds.evaluation.target import Target
from ros_adds.geometry.pose import Pose
from ros_adds.metrics.table import Needs
from ros_adds.streams.estimates import Estimate, EstimateStream
from ros_adds.streams.lookup import LookupFailure
from ros_adds.streams.status import EstimateStatus
from ros_adds.timing import NEVER, SECOND, SEGMENT, nanoseconds, segment_of, stamp_of

_WAIT_FOR_PATH = 2 * SECOND  # enough to discover /tf_static
_WAIT_FOR_IMAGE = SECOND // 2
_WAIT_FOR_OTHER_INSTANCES = SECOND // 4
_WAIT_FOR_OTHER_LISTS = SECOND // 10
_BOOKKEEPING = SECOND // 5  # at least this often
_FOREVER = SEGMENT * SEGMENT
_STRAYS = 3  # in a row, that make a second clock

_time = attrgetter("time")

Settled = Outcome | Pairing


class AlignerStatus(NamedTuple):
    """How one source's estimates meet their ground truth. Durations are nanoseconds."""

    stream: EstimateStatus
    rate: RateStatus
    latency: float | None  # seconds, of the newest estimate
    time_offset: int
    clock_difference: int | None  # how far they trail it, if that can only be a second clock
    repeats: int  # estimates that had the stamp of an earlier one, and another pose
    whole_seconds: int  # those of them whose stamp is a whole second
    contradicted_cameras: list[str]  # objects whose estimates lie outside the camera's image


class _Judged(NamedTuple):
    estimate: Estimate
    rows: list[Row]  # kept for a list without the object, which another list may yet overrule


class Aligner:
    """`targets` are the objects that share the source: several for instances of one class.

    Times are nanoseconds: `now` on the evaluator's own clock, and all others the timeline's.
    """

    def __init__(self, stream: EstimateStream, targets: list[Target], policy: Policy) -> None:
        settings = targets[0].settings
        self.stream, self.targets = stream, targets
        self.pending: list[Estimate] = []
        self.latest_time: int | None = None  # of the latest to arrive whose stamp was not wild
        self._policy = policy
        self._views = [FieldOfView(target, stream.examples) for target in targets]
        self.missed = MissedFrames(targets, self._views, stream.offset, policy)
        self._max_latency = nanoseconds(settings.max_latency)
        self._needs_camera = settings.needs >= Needs.CAMERA
        self._named_frame = self._frame = settings.estimate_frame
        self._newest: Estimate | None = None  # the latest to arrive
        self._strays = 0  # estimates in a row that lay far from all ground truth
        self._known_difference: int | None = None  # between the clocks, in a recording
        self._judged: OrderedDict[int, _Judged] = OrderedDict()
        self._has_sibling_lists = False  # several messages have made up one frame
        self._repeats = self._whole_seconds = 0
        self._booked_at = NEVER

    @property
    def frame(self) -> str | None:
        """That of the estimates, in which a frame without one is judged too."""
        examples = self.stream.examples
        return examples[0].frame if self._frame is None and examples else self._frame

    def preview(
        self, estimates: Iterable[Estimate], margins: Margins, is_wanted: TimeFilter
    ) -> None:
        """Look over a whole recording before judging it."""
        truth = self.targets[0].truth
        times = [
            each.time
            for each in estimates
            if self.stream.concerns_object(each) and not each.is_wild
        ]
        if self.stream.is_indexed:
            self.missed.expect_none()
        self.missed.preview(times, margins, is_wanted)
        first, last = truth.span()
        if times and first != NEVER and not truth.is_fixed:
            is_apart = max(times) < min(first, last) or min(times) > max(first, last)
            self._known_difference = stamp_of(first) - stamp_of(times[0]) if is_apart else None

    def admit(self, estimate: Estimate, now: int) -> None:
        if not self.stream.concerns_object(estimate):
            return
        estimate.received, self._newest = now, estimate
        if estimate.truth_delay is None:  # the ground truth is in another bag, or yet to start
            estimate.truth_delay = self.targets[0].truth.delay()
        is_stray = not self._policy.is_recording and self._is_far_from_truth(estimate.time)
        self._strays = self._strays + 1 if is_stray else 0
        if not estimate.is_wild:
            self.latest_time = estimate.time
        if not (is_stray or estimate.is_wild):
            self.missed.add(estimate)
        if not (self.pending and self._merge(estimate)):
            insort(self.pending, estimate, key=_time)

    def collect(self, now: int, *, final: bool = False) -> list[Settled]:
        """All that can be settled now, in order; with `final`, nothing more will come."""
        is_recording = self._policy.is_recording
        until = now - self._policy.lookahead if is_recording and not final else _FOREVER
        forced = final or is_recording  # what a recording has not brought by now, it will not
        if not forced and (punctual := self._collect_punctual(now)):
            return punctual
        if not self._is_astray():
            self.missed.extend(now, final=final)
        outcomes: list[Settled] = []
        surplus, settled = len(self.pending) - limits.MESSAGE_RATE, 0
        for estimate in self.pending:
            rows = None
            if estimate.time <= until:
                rows = self._judge(estimate, now, forced=forced or settled < surplus)
            if rows is None:
                until = min(until, estimate.time)
                break
            outcomes += self.missed.settle(estimate.time, self.frame, final=forced)
            outcomes += rows
            settled += 1
        del self.pending[:settled]
        if final and not self._is_astray():  # a lone last stamp counts only once it is judged
            self.missed.extend(now, final=True)
        latest, newest = self.latest_time, self.missed.newest
        if not forced and latest and newest and max(latest, self._present()) < newest:
            until = min(until, latest)  # a few stamps ran ahead, and the frames between are to come
        outcomes += self.missed.settle(until, self.frame, final=forced)
        # Strays lie ahead of all ground truth, so the queue's head would never reach them.
        while not forced and self.pending and self.pending[-1].received < now - self._max_latency:
            outcomes += left_out(self.pending.pop(), self.targets, Status.NO_GROUND_TRUTH)
        self.missed.forget(min(until, self._present()))
        return outcomes

    def _collect_punctual(self, now: int) -> list[Settled] | None:
        """The node's usual case. Nothing was missed, so the books can wait for its next tick."""
        if (
            len(self.pending) != 1
            or now - self._booked_at > _BOOKKEEPING
            or not self.missed.is_calm()
        ):
            self._booked_at = now
            return None
        if (rows := self._judge(self.pending[0], now, forced=False)) is not None:
            self.pending.clear()
        return rows

    def reset(self) -> None:
        """The totals start anew."""
        self.missed.finalise(self._present())
        self._repeats = self._whole_seconds = 0
        for judged in self._judged.values():
            judged.rows.clear()

    def status(self) -> AlignerStatus:
        views = zip(self.targets, self._views, strict=True)
        return AlignerStatus(
            self.stream.status(),
            self.missed.status(),
            self._newest.latency if self._newest else None,
            self.stream.offset.constant,
            self._clock_difference(),
            self._repeats,
            self._whole_seconds,
            [target.name for target, view in views if view.is_contradicted],
        )

    def can_answer(self, stamp: int) -> bool:
        """Whether a new frame at this stamp, on the estimator's clock, has its truth already."""
        last, newest = self.missed.newest, self._truth_newest()
        if last is None or newest is None:
            return False
        return last < segment_of(last) * SEGMENT + self.stream.offset.to_truth(stamp) <= newest

    def _truth_newest(self) -> int | None:
        newest = max([target.truth.newest() for target in self.targets])
        return None if newest == NEVER else newest

    def _present(self) -> int:
        return self._truth_newest() or self.missed.newest or NEVER

    def _is_far_from_truth(self, time: int) -> bool:
        extents = [e for t in self.targets if (e := t.truth.extent(segment_of(time)))]
        return bool(extents) and abs(time - max(e[1] for e in extents)) > self._max_latency

    def _is_astray(self) -> bool:
        """An estimator that is on another clock, or later than `max_latency`, is not silent."""
        if self._policy.is_recording:
            return self._known_difference is not None
        if self._strays < 2 or self._newest is None:
            return False
        return self._newest.time < self._present() or self._clock_difference() is not None

    def _clock_difference(self) -> int | None:
        latest, newest = self._newest, self._truth_newest()
        if self._policy.is_recording or latest is None or newest is None or self._strays < _STRAYS:
            return self._known_difference
        # A tracker that has stopped leaves its stamps behind too, so times of arrival are compared.
        behind = latest.lag(self.targets[0].truth.delay())
        behind = stamp_of(newest) - stamp_of(latest.time) if behind is None else behind
        return behind if abs(behind) > self._max_latency else None

    def _merge(self, new: Estimate) -> bool:
        """Join a list to a waiting one of the same frame, where a topic has several publishers."""
        index = bisect_left(self.pending, new.time, key=_time)
        if index == len(self.pending) or (old := self.pending[index]).time != new.time:
            return False
        known = [each.pose for each in old.detections]
        is_further = 0 < len(known) < len(self.targets) and not (
            old.is_ambiguous or new.is_ambiguous
        )
        if old.is_absent:
            self.pending[index] = new
        elif is_further and new.detections and all(d.pose not in known for d in new.detections):
            old.detections = sorted(old.detections + new.detections, key=lambda d: -d.score)
        elif not new.is_absent:
            return False
        self._has_sibling_lists = True
        return True

    def _judge(self, estimate: Estimate, now: int, *, forced: bool) -> list[Settled] | None:
        """The estimate's rows, or None while something that it needs may still come."""
        targets, time = self.targets, estimate.time
        if estimate.is_ambiguous:
            return [*left_out(estimate, targets, Status.UNMATCHED)]
        if self._is_unplaceable(estimate):
            return [*left_out(estimate, targets, Status.NO_GROUND_TRUTH)]
        earlier = self._judged.get(time)
        if earlier is not None and self._is_retry(estimate, earlier.estimate):
            earlier = None
        if earlier is not None and (estimate.is_absent or not earlier.estimate.is_absent):
            return self._repeat(estimate, earlier.estimate)
        frames = [self._named_frame or each.frame for each in estimate.detections[: len(targets)]]
        truths = [self._truths(target, time, frames) for target in targets]
        if not forced and self._is_worth_waiting(estimate, truths, now):
            return None
        # One stray frame name must not replace a good one.
        if frames and (self._frame is None or truths[0][0] is not LookupFailure.PATH):
            self._frame = frames[0]
        if estimate.is_wild and not isinstance(truths[0][0], LookupFailure):
            self.missed.add(estimate)  # the ground truth bears its stamp out
        pairing = Pairing(estimate, targets, self._views, frames or [self.frame], truths)
        rows = [] if pairing.needs_matching else pairing.rows()
        self._remember(_Judged(estimate, rows if estimate.is_absent else []))
        outcomes: list[Settled] = [*rows] or [pairing]
        if earlier is None:
            return outcomes
        self._has_sibling_lists = True
        return [*map(Withdrawal, earlier.rows), *outcomes]

    def _is_unplaceable(self, estimate: Estimate) -> bool:
        truth = self.targets[0].truth
        if estimate.is_wild and truth.is_fixed:  # which would bear out any stamp
            return True
        extent = None if self._policy.is_recording else truth.extent(segment_of(estimate.time))
        return (
            extent is not None
            and self._strays > 0
            and estimate.time < extent[1] - self._max_latency
        )

    def _is_retry(self, estimate: Estimate, earlier: Estimate) -> bool:
        """An estimator on request may be asked again about the same image."""
        waited = (estimate.arrival or 0) - (earlier.arrival or 0)
        is_on_request = self.targets[0].settings.expected_rate == 0
        return is_on_request and waited > _WAIT_FOR_OTHER_INSTANCES and _differ(estimate, earlier)

    def _repeat(self, estimate: Estimate, earlier: Estimate) -> list[Settled]:
        if estimate.is_absent:
            self._has_sibling_lists = True
            return []
        if _differ(estimate, earlier):
            self._repeats += 1
            self._whole_seconds += not estimate.stamp % SECOND
            self._has_sibling_lists |= len(earlier.detections) < len(self.targets) > 1
        return [*left_out(estimate, self.targets, Status.UNMATCHED)]

    def _truths(self, target: Target, time: int, frames: list[str]) -> list[Pose | LookupFailure]:
        if not frames:
            return [target.truth.at(time, self.frame)]
        if frames.count(frames[0]) == len(frames):
            return [target.truth.at(time, frames[0])] * len(frames)
        in_frame = {frame: target.truth.at(time, frame) for frame in set(frames)}
        return [in_frame[frame] for frame in frames]

    def _is_worth_waiting(
        self, estimate: Estimate, truths: list[list[Pose | LookupFailure]], now: int
    ) -> bool:
        waited = now - estimate.received
        awaited = [t for own in truths for t in own[:1] if isinstance(t, LookupFailure)]
        if any(failure.awaits_sample for failure in awaited):
            # One instance whose tracker has gone silent must not hold up the others.
            others_ready = len(awaited) < len(truths)
            return waited < (_WAIT_FOR_OTHER_INSTANCES if others_ready else self._max_latency)
        if LookupFailure.PATH in awaited:
            return waited < _WAIT_FOR_PATH
        if len(estimate.detections) < len(self.targets) and waited < _WAIT_FOR_OTHER_LISTS:
            return self._has_sibling_lists or self.stream.has_separate_lists
        camera = self.targets[0].camera
        if camera is None or not self._needs_camera or not estimate.detections:
            return False
        frame = self._named_frame or estimate.detections[0].frame
        return waited < _WAIT_FOR_IMAGE and camera.is_behind(estimate.time, frame)

    def _remember(self, judged: _Judged) -> None:
        recent, time = self._judged, judged.estimate.time
        recent[time] = judged
        oldest = time - self._max_latency
        while next(iter(recent)) < oldest or len(recent) > limits.MESSAGE_RATE:
            recent.popitem(last=False)


def _differ(one: Estimate, other: Estimate) -> bool:
    return [d.pose for d in one.detections] != [d.pose for d in other.detections]
