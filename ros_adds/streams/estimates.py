"""An estimator's messages in one input, as the frames of one source."""

from collections import deque
from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from ros_adds.geometry.pose import is_usable
from ros_adds.streams.ground_truth import BodyStream
from ros_adds.streams.messages import Detection, Poses
from ros_adds.streams.plan import EstimatePlan
from ros_adds.streams.selector import Selector
from ros_adds.streams.status import EstimateStatus
from ros_adds.timing import BREAK, NEVER, SECOND, SEGMENT, nanoseconds, segment_of, stamp_of
from ros_adds.timing.steps import ClockSteps, LoneStep
from ros_adds.timing.stream_clock import Placed, StreamClock
from ros_adds.timing.timeline import Rank, Timeline

# A stamp and an arrival time that are further apart come from different clocks.
_SAME_CLOCK = 3600 * SECOND
_TRANSPORT = range(-SECOND // 20, SECOND // 2)  # delays of ground truth that need no second clock
_SHARED_STAMPS = 3  # one may be a fluke
_LISTS_KEPT = 32
_REGULAR_FRAMES = 8


class Estimate(NamedTuple):
    """What the estimator said about one frame. Times and durations are nanoseconds."""

    time: int  # on the timeline
    stamp: int  # on the estimator's clock
    arrival: int | None
    latency: float | None  # seconds from the frame to its arrival
    lag: int | None  # how far it trailed the ground truth, going by the times of arrival
    is_wild: bool  # no other stamp bore its stamp out
    detections: list[Detection]  # the usable ones, the most confident first
    is_absent: bool  # a list that lacks the object
    has_others: bool  # and that holds other classes
    is_ambiguous: bool  # its source did not say which pose is meant
    is_partial: bool  # each class has its own publisher, so further lists may follow

    def behind(self, truth_delay: int) -> "Estimate":
        """The same, if the ground truth came so much later than its stamps."""
        latency, lag = _delays(self.stamp, stamp_of(self.time), self.arrival, truth_delay)
        return self._replace(latency=latency, lag=lag)


def _delays(
    stamp: int, on_truth: int, arrival: int | None, truth_delay: int | None
) -> tuple[float | None, int | None]:
    """The latency and the lag, from the frame's stamp on both clocks."""
    if arrival is None:
        return None, None
    delay, lag = arrival - on_truth, None
    if truth_delay is not None:
        lag, offset = delay - truth_delay, on_truth - stamp
        if truth_delay not in _TRANSPORT and abs(truth_delay + offset) < abs(truth_delay):
            delay += offset  # the receiver is on the estimator's clock, and not the truth's
    return None if abs(delay) > _SAME_CLOCK else delay / SECOND, lag


# A stamp, the ground truth's latest time and arrival, and the last fields of an `Estimate`.
_Said = tuple[int, tuple[int, int | None], tuple[list[Detection], bool, bool, bool, bool]]


class EstimateStream:
    def __init__(self, plan: EstimatePlan, timeline: Timeline, truth: BodyStream | None) -> None:
        self.selector = Selector(plan.source)
        self._plan, self._truth, self._lists = plan, truth, _ClassLists()
        max_latency = nanoseconds(plan.settings.max_latency)
        self._clock = StreamClock(timeline, Rank.ESTIMATES, max_latency, plan.offset)
        self._said: deque[_Said] = deque()  # until the clock has placed it
        self._placed: list[Estimate] = []
        self._steps, self._lone_step, self._parted_at = ClockSteps(), LoneStep(), NEVER
        self._count = 0
        self._stamps_poses = False
        self._latest: Estimate | None = None
        self._truth_delay: int | None = None

    @property
    def has_separate_lists(self) -> bool:
        """Whether each class has its own publisher, so that others' lists say nothing."""
        return self._lists.are_separate

    @property
    def lone_step(self) -> int:
        """How far its clock last stepped back against the ground truth's."""
        return self._clock.lone_step or self._lone_step.size

    @property
    def delay(self) -> int | None:
        """Arrival less stamp, of the latest estimate, on the ground truth's clock."""
        return self._latest.behind(0).lag if self._latest else None

    def add(self, message: Poses, arrival: int | None) -> None:
        found = self.selector.pick(message)
        if message.are_transforms:
            for stamp in dict.fromkeys(each.stamp for each in found):
                self._add_frame(stamp, [each for each in found if each.stamp == stamp], arrival)
            return
        if self._plan.source.name:
            self._lists.add(message, len(found))
        stamp = message.stamp
        if message.detections:
            self._stamps_poses = bool(stamp)
        elif not stamp and self._stamps_poses and arrival:  # a default message tells of a failure
            self._collect()
            if (latest := self._latest) and latest.arrival:
                stamp = latest.stamp + arrival - latest.arrival
        has_others = bool(message.detections) and not found
        if not (has_others and self._lists.are_separate):
            self._add_frame(stamp, found, arrival, has_others=has_others)

    def take(self, now: int, *, final: bool) -> list[Estimate]:
        """Those that are placed by now. With `final`, nothing is held back any longer."""
        if final:
            self._clock.flush()
        else:
            self._clock.expire(now)
        self._collect()
        placed, self._placed = self._placed, []
        return placed

    def out_of_step(self) -> list[tuple[int, int]]:
        """From a step of its clock alone, the ground truth shows another moment. Said once."""
        since = self._lone_step.since if self._lone_step.size < 0 else NEVER
        if self._clock.lone_step < 0 and self._truth:
            since = segment_of(self._truth.last) * SEGMENT - BREAK
        if since == self._parted_at:
            return []
        self._parted_at = since
        return [(since, segment_of(since) * SEGMENT + BREAK)]

    def reset(self) -> None:
        self.selector.forget()
        self._clock.lone_step, self._lone_step, self._parted_at = 0, LoneStep(), NEVER

    def status(self) -> EstimateStatus:
        names = self.selector.status()
        return EstimateStatus(names, self._clock.is_unstamped, self._count, self.lone_step)

    def _add_frame(
        self, stamp: int, found: list[Detection], arrival: int | None, *, has_others: bool = False
    ) -> None:
        usable = [each for each in found if is_usable(each.pose)]
        if len(usable) > 1:
            usable.sort(key=attrgetter("score"), reverse=True)
        self._count += 1
        said = usable, not found, has_others, self.selector.is_unclear, self._lists.are_separate
        self._said.append((stamp, self._truth.clock.latest if self._truth else (NEVER, None), said))
        self._clock.add(stamp, arrival)

    def _collect(self) -> None:
        for placed in self._clock.take():
            estimates = list(self._estimates(placed))
            self._placed += estimates
            if not placed.is_wild:
                self._latest = estimates[-1]
                self._note_steps(estimates)

    def _estimates(self, placed: Placed) -> Iterator[Estimate]:
        base, stamps, arrivals, is_wild = placed
        first, last = base - BREAK, base + BREAK  # of the segment
        for on_truth, arrival in zip(stamps, arrivals, strict=True):
            stamp, truth_then, said = self._said.popleft()
            if self._clock.is_unstamped:
                own = self._plan.offset.from_truth(on_truth)
                stamp = own if abs(own - stamp) > 2 else stamp  # its time of receipt stands in
            truth_time, truth_arrival = truth_then
            if self._truth and NEVER < truth_time < first:  # it was held across a restart
                truth_time, truth_arrival = self._truth.clock.latest
            if truth_arrival is not None and first < truth_time < last:
                self._truth_delay = truth_arrival - (truth_time - base)
            elif truth_arrival is not None and self._truth_delay is None:
                self._truth_delay = truth_arrival - stamp_of(truth_time)
            latency, lag = _delays(stamp, on_truth, arrival, self._truth_delay)
            yield Estimate(base + on_truth, stamp, arrival, latency, lag, is_wild, *said)

    def _note_steps(self, estimates: list[Estimate]) -> None:
        """Lists of other classes may have other latencies."""
        own = [each for each in estimates if each.detections and each.lag is not None]
        if self._truth and own:
            times = [each.time for each in own]
            self._steps.note(0, times, [each.arrival for each in own])
            lags = zip(times, [each.lag or 0 for each in own], strict=True)
            self._lone_step.note(lags, self._steps.recent, self._truth.clock_steps.recent)


class _ClassLists:
    """Tells a topic on which each class has a publisher of its own from one with one detector.

    A single detector's list without the object is a missed frame. Another class's publisher never
    looked for the object, so its lists say nothing.
    """

    def __init__(self) -> None:
        self.are_separate = False
        self._recent: deque[tuple[int, bool]] = deque(maxlen=_LISTS_KEPT)  # stamp, has the object
        self._shared_stamps = 0
        self._has_mixed = False

    def add(self, message: Poses, own: int) -> None:
        """`own` is how many of the list's detections are of the object."""
        if self.are_separate or not message.detections or not message.stamp:
            return
        self._has_mixed |= 0 < own < len(message.detections)
        self._shared_stamps += (message.stamp, not own) in self._recent
        self._recent.append((message.stamp, bool(own)))
        if not self._has_mixed:
            self.are_separate = self._shared_stamps >= _SHARED_STAMPS or (
                not own and self._run_independently()
            )

    def _run_independently(self) -> bool:
        """The object's lists are regular by themselves, and others fall anywhere in between."""
        own = [stamp for stamp, has_it in self._recent if has_it][-_REGULAR_FRAMES:]
        if len(own) < _REGULAR_FRAMES:
            return False
        both = sorted(stamp for stamp, _ in self._recent if own[0] <= stamp <= own[-1])
        return len(both) >= len(own) + 3 and _evenness(own) > max(0.6, 1.5 * _evenness(both))


def _evenness(stamps: list[int]) -> float:
    gaps = [later - earlier for earlier, later in pairwise(stamps)]
    return min(gaps) / max(*gaps, 1)
