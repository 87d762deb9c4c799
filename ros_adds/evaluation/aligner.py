"""Holds one source's estimates until their ground truth is known, then makes their rows."""

from bisect import insort
from collections import OrderedDict, deque
from operator import attrgetter
from typing import NamedTuple

from ros_adds import limits
from ros_adds.evaluation.pairing import pair, row_of
from ros_adds.evaluation.policy import Policy
from ros_adds.evaluation.rows import Row, Status
from ros_adds.evaluation.silences import Silences
from ros_adds.evaluation.target import Target
from ros_adds.geometry.pose import SECOND, Pose, nanoseconds
from ros_adds.streams.estimates import Estimate, EstimateStream
from ros_adds.streams.lookup import LookupFailure
from ros_adds.streams.status import EstimateStatus

_WAIT_FOR_PATH = 2 * SECOND  # enough to discover /tf_static
_QUIET = 5 * SECOND
_WAIT_FOR_IMAGE = SECOND // 2
_WAIT_FOR_OTHER_INSTANCES = SECOND // 4


class AlignerStatus(NamedTuple):
    """How one source's estimates meet their ground truth. Durations are nanoseconds."""

    stream: EstimateStatus
    latency: float | None  # seconds, of the newest estimate
    time_offset: int
    clock_difference: int | None  # how far they trail it, if that can only be a second clock
    initial_silence: int | None  # from the first ground truth to the first estimate
    lacks_rate: bool  # it fell silent before its rate could be learned


class Aligner:
    """`targets` are the objects that share the source: several for instances of one class.

    Times are nanoseconds: `now` on the evaluator's own clock, all others on the ground truth's.
    """

    def __init__(self, stream: EstimateStream, targets: list[Target], policy: Policy) -> None:
        settings = targets[0].settings
        self.targets, self.source = targets, stream.source
        self._stream, self._policy = stream, policy
        self.silences = Silences(targets, policy.lookahead)
        self.cadence = self.silences.cadence
        self.offset = stream.offset
        self.segment = 0
        self.first: Estimate | None = None
        self.newest: Estimate | None = None  # the latest to arrive
        self.strays_in_a_row = 0  # estimates that lay far from all ground truth
        self.pending: list[Estimate] = []
        self._lookahead = policy.lookahead
        self._max_latency = nanoseconds(settings.max_latency)
        self._frame = settings.estimate_frame
        self._spans = targets[0].truth.body.buffer.spans
        self._rewound: list[Estimate] = []  # from before a restart that is yet to be confirmed
        self._judged: OrderedDict[int, None] = OrderedDict()
        self._last_frame: str | None = self._frame
        self._due: deque[tuple[int, Target, int]] = deque()  # time, whose, and since when known
        self._rows: list[Row] = []

    def collect(self, now: int, *, final: bool = False) -> list[Row]:
        """The rows that can be settled now; with `final`, nothing more will come."""
        settled = 0
        surplus = len(self.pending) - limits.MESSAGE_RATE * (self._lookahead // SECOND + 1)
        for estimate in self.pending:
            if (
                self._policy.is_recording
                and not final
                and now - self._lookahead < estimate.time <= now + self._lookahead
            ):
                break
            if not self._judge(estimate, now, final or settled < surplus):
                break
            settled += 1
        del self.pending[:settled]
        self._expire(now, final)
        self._count_silence(now, final)
        rows, self._rows = self._rows, []
        return rows

    def status(self, now: int) -> AlignerStatus:
        newest, initial = self.newest, self.silences.initial
        is_quiet = newest is not None and now - newest.received > _QUIET
        is_unlearned = self.targets[0].settings.expected_rate is None and not self.cadence.period
        return AlignerStatus(
            self._stream.status(),
            newest.latency if newest else None,
            self.offset,
            self._clock_difference(),
            initial,
            lacks_rate=is_quiet and is_unlearned and initial is not None,
        )

    def can_answer(self, stamp: int) -> bool:
        """Whether a new frame at this stamp, on the estimator's clock, has its truth already."""
        last, newest = self.cadence.last, self.silences.truth_newest
        return last is not None and newest is not None and last < stamp + self.offset <= newest

    def patience(self, miss_after: int) -> int:
        """The silence after which the estimator counts as stopped."""
        return self.cadence.patience(miss_after)

    def restart(self, now: int) -> list[Row]:
        """Settle the old segment. Call it before the histories are cleared."""
        rewound, self._rewound = self._rewound, []
        rows = self.collect(now, final=True)
        self.segment += 1
        self.cadence.restart()
        self._judged.clear()
        self.newest, self.strays_in_a_row = None, 0
        self.pending = sorted(rewound, key=attrgetter("time"))
        return rows

    def admit(self, estimate: Estimate, now: int) -> None:
        """Take an estimate that came at `now`."""
        is_second_zero = self._stream.zero_stamps.in_a_row == 2 and estimate.stamp
        if is_second_zero and self.cadence.last == self.offset:
            self.cadence.restart()  # the first zero was no real stamp after all
        estimate.received = now
        self.newest = estimate
        self.first = self.first or estimate
        newest, last = self.silences.truth_newest, self.cadence.last
        stray = (
            newest is not None and abs(estimate.time - newest) > self._max_latency + self._lookahead
        )
        self.strays_in_a_row = self.strays_in_a_row + 1 if stray else 0
        if self._stream.selector.ambiguous:
            estimate.is_ambiguous = True
        elif last is not None and estimate.time < last - self._spans.rewind:
            self._rewound.append(estimate)
            return
        elif stray and newest is not None and estimate.time < newest:
            estimate.is_too_old = True
        if not stray and (last is None or estimate.time > last):
            self.silences.note_delay(estimate)
        insort(self.pending, estimate, key=attrgetter("time"))

    def _clock_difference(self) -> int | None:
        first, latest = self.first, self.newest
        truth_first, truth_newest = self.silences.truth_first, self.silences.truth_newest
        if first is None or latest is None or truth_first is None or truth_newest is None:
            return None
        if self._policy.is_recording:
            early, late = sorted((first.time, latest.time))
            is_apart = not self.segment and (late < truth_first or early > truth_newest)
            return truth_first - first.time if is_apart else None
        # A tracker that has stopped leaves its stamps behind too, so times of arrival are compared.
        behind, delay = truth_newest - latest.time, self.silences.truth_delay
        if delay is not None and latest.delay is not None:
            behind = latest.delay - self.offset - delay
        return behind if abs(behind) > self._max_latency and self.strays_in_a_row >= 3 else None

    def _judge(self, estimate: Estimate, now: int, forced: bool) -> bool:
        """Make the estimate's rows, unless something that it needs may still come."""
        if estimate.is_too_old or estimate.is_ambiguous or estimate.time in self._judged:
            status = Status.NO_GROUND_TRUTH if estimate.is_too_old else Status.UNMATCHED
            self._leave_out(estimate, status)
            return True
        counted = estimate.detections[: len(self.targets)]
        frames = [self._frame or each.frame for each in counted]
        truths = [self._truths(target, estimate.time, frames) for target in self.targets]
        if not forced and self._is_worth_waiting(estimate, truths, now):
            return False
        # Silences are judged in this frame, so one stray frame name must not replace a good one.
        if frames and (self._last_frame is None or truths[0][0] is not LookupFailure.PATH):
            self._last_frame = frames[0]
        self._advance(estimate, now)
        self._rows += pair(estimate, self.segment, self.targets, frames, truths)
        return True

    def _truths(self, target: Target, time: int, frames: list[str]) -> list[Pose | LookupFailure]:
        if len(frames) < 2:
            return [target.truth.at(time, frames[0] if frames else self._last_frame)]
        in_frame = {frame: target.truth.at(time, frame) for frame in set(frames)}
        return [in_frame[frame] for frame in frames]

    def _is_worth_waiting(
        self, estimate: Estimate, truths: list[list[Pose | LookupFailure]], now: int
    ) -> bool:
        waited = now - estimate.received - self._lookahead
        awaited = [t for own in truths for t in own[:1] if isinstance(t, LookupFailure)]
        if any(failure.awaits_sample for failure in awaited):
            # One instance whose tracker has gone silent must not hold up the others.
            others_ready = len(awaited) < len(truths)
            return waited < (_WAIT_FOR_OTHER_INSTANCES if others_ready else self._max_latency)
        if LookupFailure.PATH in awaited:
            return waited < _WAIT_FOR_PATH
        camera = self.targets[0].camera
        return camera is not None and waited < _WAIT_FOR_IMAGE and camera.is_behind(estimate.stamp)

    def _advance(self, estimate: Estimate, now: int) -> None:
        """Count the frames that were due before this one, and remember its stamp."""
        is_unstamped = not estimate.stamp and self._stream.zero_stamps.replaced
        if is_unstamped or (due := self.silences.before(estimate.time)) is None:
            return
        self._miss(due, now)
        judged, oldest = self._judged, estimate.time - self._spans.rewind
        judged[estimate.time] = None
        while next(iter(judged)) < oldest or len(judged) > limits.MESSAGE_RATE:
            judged.popitem(last=False)

    def _expire(self, now: int, final: bool) -> None:
        """Give up on strays, which the queue's head would never reach."""
        deadline = now - self._max_latency - self._lookahead
        while len(self.pending) > 1 and self.pending[-1].received < deadline:
            self._leave_out(self.pending.pop(), Status.NO_GROUND_TRUTH)
        expired = sum(final or each.received < deadline for each in self._rewound)
        expired = max(expired, len(self._rewound) - limits.MESSAGE_RATE)
        for estimate in self._rewound[:expired]:
            self._leave_out(estimate, Status.NO_GROUND_TRUTH)
        del self._rewound[:expired]

    def _count_silence(self, now: int, final: bool) -> None:
        # An estimator that is on another clock, or later than max_latency, is not silent.
        is_astray = (
            self.newest is not None
            and self.strays_in_a_row > 1
            and (self.newest.is_too_old or self.silences.initial is None)
        )
        if not (is_astray or self._stream.selector.ambiguous):
            ends = [estimate.time for estimate in self.pending[:1]]
            ends += [now - self._lookahead] if self._policy.is_recording and not final else []
            self._miss(self.silences.so_far(self.newest, now, ends), now)
        self._settle_due(now, final=final)

    def _miss(self, due: range, now: int) -> None:
        if due:
            self._due.extend((time, target, now) for time in due for target in self.targets)
            self._settle_due(now, final=False)

    def _settle_due(self, now: int, *, final: bool) -> None:
        """A due frame is missed if it had ground truth, which a slow link may be yet to show."""
        while self._due:
            time, target, since = self._due[0]
            truth = target.truth.at(time, self._last_frame)
            if not isinstance(truth, LookupFailure):
                row = Row(time - self.offset, self.segment, target.name, Status.MISSED, silent=True)
                self._rows.append(row)
            elif (
                truth.awaits_sample
                and not final
                and now - since + self._lookahead < self._max_latency
            ):
                return
            self._due.popleft()

    def _leave_out(self, estimate: Estimate, status: Status) -> None:
        targets = self.targets if status != Status.UNMATCHED else self.targets[:1]
        statuses = [status] * len(targets) + [Status.UNMATCHED] * (
            len(estimate.detections) - len(targets)
        )
        self._rows += [
            row_of(estimate, self.segment, targets[index if index < len(targets) else 0], each)
            for index, each in enumerate(statuses)
        ]
