"""Finds the frames that an estimator owed and did not send, segment by segment."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ros_adds.evaluation.field_of_view import FieldOfView
from ros_adds.evaluation.missed.due import DueFrames
from ros_adds.evaluation.missed.rate import FrameRate, RateLearner
from ros_adds.evaluation.missed.silences import Silences
from ros_adds.evaluation.policy import Policy
from ros_adds.evaluation.rows import Outcome
from ros_adds.evaluation.target import Target
from ros_adds.streams.estimates import Estimate
from ros_adds.timing import BREAK, NEVER, SECOND, SEGMENT, nanoseconds, segment_of
from ros_adds.timing.clock_offset import ClockOffset

_LONGEST_KEEP = 600 * SECOND

TimeFilter = Callable[[int], bool]


class Margins(NamedTuple):
    """Nanoseconds that a bag went on before a source's first message, and after its last."""

    before: int = 0
    after: int = 0


class RateStatus(NamedTuple):
    hertz: float | None  # at which frames were counted; 0 for an estimator on request
    origin: str | None  # of that rate: given, or stamps
    is_lacking: bool  # there was a silence, and too few stamps tell what it missed
    initial_silence: int | None  # nanoseconds from the first ground truth to the first estimate


class MissedFrames:
    """Times are the timeline's. `now` is on the evaluator's own clock; all are nanoseconds."""

    def __init__(
        self, targets: list[Target], views: list[FieldOfView], offset: ClockOffset, policy: Policy
    ) -> None:
        settings = targets[0].settings
        self._policy, self._truths = policy, [target.truth for target in targets]
        self._silences = [Silences(t, offset, v) for t, v in zip(targets, views, strict=True)]
        self._miss_after = nanoseconds(settings.miss_after)
        self._max_latency = nanoseconds(settings.max_latency)
        self._given = settings.expected_rate
        self._rate: FrameRate | None = None  # the latest
        if self._given:
            self._rate = FrameRate.regular(round(min(SECOND / self._given, 1e18)))
        self._counters: dict[int, DueFrames] = {}  # by segment, as are the next three
        self._learners: dict[int, RateLearner] = defaultdict(RateLearner)
        self._known_rates: dict[int, FrameRate] = {}
        self._known_extents: dict[int, tuple[int, int]] = {}  # for a fixed ground truth
        self._oldest_segment = 0
        self._first_time: int | None = None
        self._initial_silence: int | None = None
        self._latest: Estimate | None = None  # with the newest time
        self._excused: deque[int] = deque(maxlen=100)  # times at which silences began
        self._longest_silence = 0
        self._forgotten_at = NEVER

    @property
    def patience(self) -> int:
        """The silence after which the estimator counts as stopped."""
        return max(self._miss_after, 3 * self._rate.step if self._rate else 0)

    @property
    def newest(self) -> int | None:
        return None if self._latest is None else self._latest.time

    def status(self) -> RateStatus:
        rate, is_given = self._rate, self._given is not None
        hertz = self._given if is_given or rate is None else round(SECOND / rate.step, 3)
        is_unsure = not is_given and not (rate and rate.is_sure)
        is_lacking = is_unsure and self._longest_silence > self._miss_after
        origin = "given" if is_given else "stamps" if rate else None
        return RateStatus(hertz, origin, is_lacking, self._initial_silence)

    def expect_none(self) -> None:
        """As for an estimator on request."""
        self._given, self._rate = 0.0, None

    def preview(self, times: Iterable[int], margins: Margins, is_wanted: TimeFilter) -> None:
        """Learn from a whole recording's frames, so that the first is counted like the last."""
        by_segment: dict[int, list[int]] = defaultdict(list)
        for time in sorted(set(times)):
            by_segment[segment_of(time)].append(time)
        for segment, own in sorted(by_segment.items(), key=lambda item: len(item[1])):
            self._known_extents[segment] = (
                own[0] - margins.before * (segment == min(by_segment)),
                own[-1] + margins.after * (segment == max(by_segment)),
            )
            if self._given is None and (rate := _learned_within(own, is_wanted)):
                self._known_rates[segment] = self._rate = rate  # the longest segment's is last

    def add(self, estimate: Estimate) -> None:
        """Take a frame that came, with or without the object."""
        time, latest = estimate.time, self._latest
        if latest is None or time > latest.time:
            if latest is not None and time - latest.time < BREAK:
                self._longest_silence = max(self._longest_silence, time - latest.time)
            self._latest = estimate
        if self._first_time is None:
            self._first_time = time
        counter = self._counter(segment := segment_of(time))
        if counter and counter.add(time) and self._given is None and not self._policy.is_recording:
            self._learners[segment].add(time)
            self._adopt(counter, self._learners[segment].rate())

    def extend(self, now: int, *, final: bool) -> None:
        """Count the silences that last, as far as the ground truth has come."""
        is_recording = self._policy.is_recording
        newest = max([truth.newest() for truth in self._truths])
        present = segment_of(max(newest, self.newest or NEVER))
        for segment in range(self._oldest_segment, present + 1):
            counter, extent = self._counter(segment), self._extent(segment, now)
            if counter is None or extent is None:
                continue
            first, horizon = extent[0], extent[1] - self._lag()
            has_ended = final or segment < (segment_of(now) if is_recording else present)
            if is_recording and not has_ended:
                horizon = min(horizon, now)
            self._begin(counter, segment, first)
            if final and not is_recording and self._given is None:
                self._adopt(counter, self._learners[segment].rate(exact=True))
            counter.extend(
                horizon, self._miss_after if is_recording else self.patience, has_ended=has_ended
            )
            if (start := counter.newest) is not None or is_recording:
                silence = horizon - (first if start is None else start)
                self._longest_silence = max(self._longest_silence, silence)

    def is_calm(self) -> bool:
        """Whether no missed frame is waiting for its row, or for its withdrawal."""
        return not (
            any(counter.has_missed for counter in self._counters.values())
            or any(each.has_silences for each in self._silences)
        )

    def settle(self, until: int, frame: str | None, *, final: bool) -> list[Outcome]:
        """The rows of missed frames before `until`, and the withdrawal of those that came."""
        outcomes: list[Outcome] = []
        for counter in self._counters.values():
            for start, due in counter.changes().items():
                for silences in self._silences:
                    outcomes += silences.update(start, due, is_excused=start in self._excused)
        for silences in self._silences:
            if silences.has_silences:
                outcomes += silences.settle(until, frame, final=final)
        return outcomes

    def forget(self, present: int) -> None:
        """Make final what lies more than `max_latency` before this time."""
        segment = segment_of(present)
        if abs(present - self._forgotten_at) < SECOND or segment not in self._counters:
            return
        self._forgotten_at, before = present, present - self._max_latency
        counter = self._counters[segment]
        counter.forget(before)
        extent = self._truths[0].extent(segment)
        is_young = extent is not None and extent[0] > before
        self._oldest_segment = max(self._oldest_segment, segment - is_young)
        for old in [each for each in self._counters if each < self._oldest_segment]:
            del self._counters[old]
            self._learners.pop(old, None)
        oldest = max(counter.settled_before, self._oldest_segment * SEGMENT - SEGMENT // 2)
        for silences in self._silences:  # frames from before a restart may be on their way
            silences.forget(oldest if is_young else before, oldest)

    def excuse(self) -> None:
        """The node has dropped messages, so the silence that follows is not the estimator's."""
        if self._latest is not None:
            self._excused.append(self._latest.time)

    def finalise(self, present: int) -> None:
        """The totals start anew, so no row that they had can be withdrawn or counted again."""
        for silences in self._silences:
            silences.forget(present + 1, NEVER)

    def _counter(self, segment: int) -> DueFrames | None:
        if segment < self._oldest_segment:
            return None
        if segment not in self._counters:
            rate = self._known_rates.get(segment, self._rate)
            is_given = self._given is not None
            self._counters[segment] = DueFrames(rate, self._miss_after, is_given=is_given)
            self._keep_truth(rate)
        return self._counters[segment]

    def _begin(self, counter: DueFrames, segment: int, first: int) -> None:
        """The node starts first, so the silence at its start counts only at a given rate."""
        spoke = self._first_time
        if spoke is not None and self._initial_silence is None and segment_of(spoke) == segment:
            self._initial_silence = max(spoke - first, 0)
            if self._policy.is_recording:
                self._longest_silence = max(self._longest_silence, self._initial_silence)
        has_spoken = spoke is not None and segment_of(spoke) < segment
        if self._policy.is_recording or self._given or has_spoken:
            counter.begin(first)

    def _adopt(self, counter: DueFrames, rate: FrameRate | None) -> None:
        if rate is None:
            return
        self._rate, used = rate, counter.rate
        is_alike = used and abs(rate.step - used.step) < used.step / 200
        if not (used and is_alike and abs(rate.silence - used.silence) < used.silence / 10):
            counter.set_rate(rate)
            self._keep_truth(rate)

    def _keep_truth(self, rate: FrameRate | None) -> None:
        """A slow estimator's silence is noticed late, and the truth must still be there by then."""
        needed = self._max_latency + self._policy.lookahead + (3 * rate.step if rate else 0)
        for truth in self._truths:
            truth.keep_at_least(min(needed + SECOND, _LONGEST_KEEP))

    def _extent(self, segment: int, now: int) -> tuple[int, int] | None:
        """From when to when there has been ground truth."""
        if not self._truths[0].is_fixed:
            extents = [each for truth in self._truths if (each := truth.extent(segment))]
            return (min(e[0] for e in extents), max(e[1] for e in extents)) if extents else None
        if self._policy.is_recording:
            return self._known_extents.get(segment)
        latest, first = self._latest, self._first_time
        if latest is None or first is None or segment_of(latest.time) != segment:
            return None
        begun = first if segment_of(first) == segment else latest.time
        return begun, latest.time + now - latest.received

    def _lag(self) -> int:
        """How far the estimates trail the truth: frames still on their way are not missed."""
        latest = self._latest
        lag = latest and latest.lag(latest.truth_delay)
        return lag if lag and 0 <= lag <= self._max_latency else 0


def _learned_within(times: Sequence[int], is_wanted: TimeFilter) -> FrameRate | None:
    """From the stretch that is scored, unless that has too few frames."""
    rate = _learned(wanted := list(filter(is_wanted, times)))
    return rate if len(wanted) == len(times) or (rate and rate.is_sure) else _learned(times)


def _learned(times: Sequence[int]) -> FrameRate | None:
    learner = RateLearner()
    for time in times:
        learner.add(time)
    return learner.rate(exact=True)
