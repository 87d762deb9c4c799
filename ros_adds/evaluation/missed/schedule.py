"""The one difference between the node and a recording: what is known of an estimator, and when.

A schedule owns the rate at which one source's frames are due, the extent over which they are, and
the horizon up to which they can be judged. `now` is on the evaluator's own clock, other times are
the timeline's, and all are nanoseconds.
"""

from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from ros_adds.evaluation.missed.rate import FrameRate, RateLearner
from ros_adds.evaluation.pending import Waiting
from ros_adds.streams.estimates import Estimate
from ros_adds.streams.lookup import Body
from ros_adds.streams.messages import Detection
from ros_adds.streams.plan import EstimatePlan
from ros_adds.timing import BREAK, FOREVER, NEVER, SECOND, nanoseconds, segment_of, stamp_of

_FAR_IN_A_ROW = 3  # estimates far from all ground truth, that show a second clock
_EXAMPLE_PERIOD, _EXAMPLES = 5, 400


class Stretch(NamedTuple):
    """In which one segment's frames are due so far."""

    start: int | None  # None if they are due only from the first estimate on
    end: int
    has_ended: bool
    patience: int  # a shorter silence at its end misses nothing


class RateStatus(NamedTuple):
    hertz: float | None  # at which frames were counted; 0 for an estimator on request
    origin: str | None  # of that rate: given, or stamps
    is_lacking: bool  # there was a silence, and too few stamps tell what it missed
    initial_silence: int | None  # from the first ground truth to the first estimate


class Schedule(ABC):
    sees_whole_run: bool  # then notices speak of all of it, and not of the present

    def __init__(self, plan: EstimatePlan, truths: list[Body], given: float | None) -> None:
        """`truths` has one body for each instance, and `given` is the rate in Hz, if known."""
        self.given = given
        self.rate = FrameRate.regular(round(min(SECOND / given, 1e18))) if given else None
        self.miss_after = nanoseconds(plan.settings.miss_after)
        self.max_latency = nanoseconds(plan.settings.max_latency)
        self.examples: deque[Detection] = deque(maxlen=_EXAMPLES)  # of what the estimator reports
        self.newest: Waiting | None = None  # the frame that came with the newest time
        self._truths = truths
        self._first_time: int | None = None
        self._initial_silence: int | None = None
        self._longest_silence = self._seen = 0

    @abstractmethod
    def admit(self, estimate: Estimate) -> bool:
        """Take each estimate as it comes. False if its stamp says nothing of when frames came."""

    @abstractmethod
    def rate_in(self, segment: int, *, final: bool = False) -> FrameRate | None: ...

    @abstractmethod
    def stretch(self, segment: int, now: int, *, final: bool) -> Stretch | None: ...

    @abstractmethod
    def horizon(self, now: int) -> tuple[int, bool]:
        """The time up to which frames are judged, and whether what they lack may still come."""

    @abstractmethod
    def clock_difference(self) -> int | None:
        """How far the estimates trail the ground truth, if that can only be a second clock."""

    def is_out_of_step(self) -> bool:
        """An estimator that is on another clock, or later than `max_latency`, is not silent."""
        return self.clock_difference() is not None

    def is_too_late(self, time: int) -> bool:
        """Whether the ground truth of that time is given up already."""
        return False

    def note_frame(self, frame: Waiting, *, is_new: bool) -> None:
        """Take a frame that came, with or without the object."""
        time, newest = frame.estimate.time, self.newest_time
        if newest is None or time > newest:
            if newest is not None and time - newest < BREAK:
                self._note_silence(time - newest)
            self.newest = frame
        if self._first_time is None:
            self._first_time = time

    @property
    def patience(self) -> int:
        """The silence after which the estimator counts as stopped."""
        return max(self.miss_after, 3 * self.rate.step if self.rate else 0)

    @property
    def newest_time(self) -> int | None:
        return self.newest and self.newest.estimate.time

    @property
    def truth_time(self) -> int:
        """Of the newest sample of ground truth; `NEVER` before the first."""
        return max([each.buffer.newest for each in self._truths])

    @property
    def present(self) -> int:
        return time if (time := self.truth_time) != NEVER else self.newest_time or NEVER

    def status(self) -> RateStatus:
        rate, is_given = self.rate, self.given is not None
        hertz = self.given if is_given or rate is None else round(SECOND / rate.step, 3)
        is_unsure = not is_given and not (rate and rate.is_sure)
        is_lacking = is_unsure and self._longest_silence > self.miss_after
        origin = "given" if is_given else "stamps" if rate else None
        return RateStatus(hertz, origin, is_lacking, self._initial_silence)

    def _note_example(self, estimate: Estimate) -> None:
        if estimate.detections and not (self.examples and self._seen % _EXAMPLE_PERIOD):
            self.examples.append(estimate.detections[0])
        self._seen += 1

    def _note_silence(self, length: int) -> None:
        self._longest_silence = max(self._longest_silence, length)

    def _tracked(self, segment: int) -> tuple[int, int] | None:
        """From when to when there has been ground truth."""
        extents = [extent for each in self._truths if (extent := each.buffer.extent(segment))]
        return (min(e[0] for e in extents), max(e[1] for e in extents)) if extents else None

    def _due(self, segment: int, extent: tuple[int, int]) -> tuple[int, int]:
        """The extent, but for the frames that are still on their way."""
        first, spoke = extent[0], self._first_time
        if spoke is not None and self._initial_silence is None and segment_of(spoke) == segment:
            self._initial_silence = max(spoke - first, 0)
        lag = self.newest and self.newest.estimate.lag
        return first, extent[1] - (lag if lag and 0 <= lag <= self.max_latency else 0)

    def _last_in(self, segment: int) -> int | None:
        newest = self.newest_time
        return newest if newest is not None and segment_of(newest) == segment else None


class LiveSchedule(Schedule):
    """Learns as the estimates come, and judges each frame as soon as it can."""

    sees_whole_run = False

    def __init__(self, plan: EstimatePlan, truths: list[Body]) -> None:
        super().__init__(plan, truths, plan.settings.expected_rate)
        self._learners: dict[int, RateLearner] = defaultdict(RateLearner)  # by segment
        self._latest: Estimate | None = None  # to arrive
        self._far = 0  # estimates in a row that lay far from all ground truth

    def admit(self, estimate: Estimate) -> bool:
        self._note_example(estimate)
        extent = self._tracked(segment_of(estimate.time))
        is_far = extent is not None and abs(estimate.time - extent[1]) > self.max_latency
        self._latest, self._far = estimate, self._far + 1 if is_far else 0
        return not (is_far or estimate.is_wild)

    def note_frame(self, frame: Waiting, *, is_new: bool) -> None:
        super().note_frame(frame, is_new=is_new)
        if is_new and self.given is None:
            segment = segment_of(frame.estimate.time)
            self._learners[segment].add(frame.estimate.time)
            self._learners.pop(segment - 2, None)

    def rate_in(self, segment: int, *, final: bool = False) -> FrameRate | None:
        if segment in self._learners and (learned := self._learners[segment].rate(exact=final)):
            self.rate = learned
        return self.rate

    def stretch(self, segment: int, now: int, *, final: bool) -> Stretch | None:
        extent, spoke, last = self._tracked(segment), self._first_time, self._last_in(segment)
        if self._truths[0].fixed:  # which has no stamps, so time passes as the node's own does
            if last is None or spoke is None or self.newest is None:
                return None
            extent = (
                spoke if segment_of(spoke) == segment else last,
                last + now - self.newest.received,
            )
        if extent is None:
            return None
        first, end = self._due(segment, extent)
        if last is not None:
            self._note_silence(end - last)
        # The node starts first, so the silence at its start counts only at a given rate.
        is_due = self.given or (spoke is not None and segment_of(spoke) < segment)
        has_ended = final or segment < segment_of(max(self.truth_time, self.newest_time or NEVER))
        return Stretch(first if is_due else None, end, has_ended, self.patience)

    def horizon(self, now: int) -> tuple[int, bool]:
        return FOREVER, True

    def clock_difference(self) -> int | None:
        latest, newest = self._latest, self.truth_time
        if latest is None or newest == NEVER or self._far < _FAR_IN_A_ROW:
            return None
        # A tracker that has stopped leaves its stamps behind too, so times of arrival are compared.
        behind = stamp_of(newest) - stamp_of(latest.time) if latest.lag is None else latest.lag
        return behind if abs(behind) > self.max_latency else None

    def is_out_of_step(self) -> bool:
        if self._far < 2 or self._latest is None:
            return False
        return self._latest.time < self.present or super().is_out_of_step()

    def is_too_late(self, time: int) -> bool:
        extent = self._truths[0].buffer.extent(segment_of(time)) if self._far else None
        return extent is not None and time < extent[1] - self.max_latency


class Overview(NamedTuple):
    """What a recording holds of one source."""

    estimates: Iterable[Estimate]
    margins: tuple[int, int]  # for which the bag went on before the first of them, and after
    truth_span: tuple[int, int] | None
    is_indexed: bool  # its frames have no stamps, so no rate either
    is_wanted: Callable[[int], bool]  # whether a time is in the part that is scored
    lookahead: int  # by which the replay runs ahead of the frames that are judged


class RecordedSchedule(Schedule):
    """Knows all estimates beforehand, so the first frame is counted like the last.

    A frame is judged once all that bears on it has been replayed, so frames come in stamp order.
    """

    sees_whole_run = True

    def __init__(self, plan: EstimatePlan, truths: list[Body], overview: Overview) -> None:
        super().__init__(plan, truths, 0.0 if overview.is_indexed else plan.settings.expected_rate)
        self._lookahead = overview.lookahead
        times, by_segment = [], defaultdict[int, list[int]](list)
        for estimate in overview.estimates:
            self._note_example(estimate)
            if not estimate.is_wild:
                times.append(estimate.time)
        for time in sorted(set(times)):
            by_segment[segment_of(time)].append(time)
        self._rates: dict[int, FrameRate] = {}
        self._extents: dict[int, tuple[int, int]] = {}  # for a fixed ground truth
        before, after = overview.margins
        for segment, own in sorted(by_segment.items(), key=lambda item: len(item[1])):
            self._extents[segment] = (
                own[0] - before if segment == min(by_segment) else own[0],
                own[-1] + after if segment == max(by_segment) else own[-1],
            )
            if self.given is None and (rate := _learned_within(own, overview.is_wanted)):
                self._rates[segment] = self.rate = rate  # the longest segment's is last
        self._clock_difference = None
        if (
            times
            and (span := overview.truth_span)
            and (max(times) < min(span) or min(times) > max(span))
        ):
            self._clock_difference = stamp_of(span[0]) - stamp_of(times[0])

    def admit(self, estimate: Estimate) -> bool:
        return not estimate.is_wild

    def rate_in(self, segment: int, *, final: bool = False) -> FrameRate | None:
        return self._rates.get(segment, self.rate)

    def stretch(self, segment: int, now: int, *, final: bool) -> Stretch | None:
        extent = self._extents.get(segment) if self._truths[0].fixed else self._tracked(segment)
        if extent is None:
            return None
        first, end = self._due(segment, extent)
        if not (has_ended := final or segment < segment_of(now)):
            end = min(end, now)
        self._note_silence(self._initial_silence or 0)
        if (last := self._last_in(segment)) is not None or segment not in self._extents:
            self._note_silence(end - (first if last is None else last))
        return Stretch(first, end, has_ended, self.miss_after)

    def horizon(self, now: int) -> tuple[int, bool]:
        return now - self._lookahead, False

    def clock_difference(self) -> int | None:
        return None if self._truths[0].fixed else self._clock_difference


def _learned_within(times: Sequence[int], is_wanted: Callable[[int], bool]) -> FrameRate | None:
    """From the stretch that is scored, unless that has too few frames."""
    rate = _learned(wanted := list(filter(is_wanted, times)))
    return rate if len(wanted) == len(times) or (rate and rate.is_sure) else _learned(times)


def _learned(times: Sequence[int]) -> FrameRate | None:
    learner = RateLearner()
    for time in times:
        learner.add(time)
    return learner.rate(exact=True)
