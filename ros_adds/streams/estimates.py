"""An estimator's messages, as the frames of one source."""

from collections import deque
from dataclasses import dataclass
from functools import partial
from operator import attrgetter

from ros_adds.geometry.pose import is_usable
from ros_adds.streams.class_lists import ClassLists
from ros_adds.streams.ground_truth import GroundTruthStream
from ros_adds.streams.messages import Detection, Poses, Source
from ros_adds.streams.routes import DIRECT, EstimateSink, Route
from ros_adds.streams.selector import Selector
from ros_adds.streams.status import EstimateStatus
from ros_adds.timing import SECOND, segment_of, stamp_of
from ros_adds.timing.clock_offset import ClockOffset
from ros_adds.timing.timeline import Rank, StreamClock, Timeline

# A stamp and an arrival time that are further apart come from different clocks.
_SAME_CLOCK = 3600 * SECOND
_TRANSPORT = range(-SECOND // 20, SECOND // 2)  # delays of ground truth that need no second clock
_EXAMPLE_PERIOD, _EXAMPLES = 5, 400


@dataclass(slots=True)
class Estimate:
    """What the estimator said about one frame. Times and durations are nanoseconds."""

    detections: list[Detection]  # the usable ones, the most confident first
    is_absent: bool  # a list that lacks the object
    has_others: bool  # and that holds other classes
    is_ambiguous: bool  # its source did not say which pose is meant
    is_wild: bool = False  # no other stamp bore its stamp out
    time: int = 0  # on the timeline
    stamp: int = 0  # on the estimator's clock
    arrival: int | None = None
    truth_delay: int | None = None  # arrival less stamp, of the ground truth at that moment
    received: int = 0  # on the evaluator's own clock

    @property
    def latency(self) -> float | None:
        """Seconds from the frame to its arrival."""
        if self.arrival is None:
            return None
        offset = stamp_of(self.time) - self.stamp
        delay, truth = self.arrival - self.stamp - offset, self.truth_delay
        if truth is not None and truth not in _TRANSPORT and abs(truth + offset) < abs(truth):
            delay += offset  # the receiver is on the estimator's clock, and not the truth's
        return None if abs(delay) > _SAME_CLOCK else delay / SECOND

    def lag(self, truth_delay: int | None) -> int | None:
        """How far it trailed ground truth that has this delay, going by the times of arrival."""
        if self.arrival is None or truth_delay is None:
            return None
        return self.arrival - stamp_of(self.time) - truth_delay


class EstimateStream:
    def __init__(
        self, source: Source, offset: ClockOffset, max_latency: int, truth: GroundTruthStream
    ) -> None:
        self.source, self.offset = source, offset
        self.deliver: EstimateSink = lambda time, estimate: None
        self.examples: deque[Detection] = deque(maxlen=_EXAMPLES)  # of what it reports
        self._max_latency, self.truth = max_latency, truth
        self.clear()

    def clear(self) -> None:
        """Forget all messages."""
        self.examples.clear()
        self._selector, self._lists = Selector(self.source), ClassLists()
        self._clocks: list[StreamClock[Estimate]] = []
        self._count = 0
        self._stamps_poses = False
        self.is_indexed = False  # its frames have no stamps, so no rate either
        self._latest: Estimate | None = None
        self._truth_delay: int | None = None

    def begin(self, timeline: Timeline, route: Route = DIRECT) -> None:
        """An input begins: the node's topics, or one of several bags and files."""
        self._sink = route.to_aligner(self.deliver, self.source)
        doubt = partial(self._add_placed, is_wild=True)
        self._clock: StreamClock[Estimate] = StreamClock(
            timeline, Rank.ESTIMATES, self._max_latency, self._add_placed, doubt, self.offset
        )
        self._clocks.append(self._clock)

    def add(self, message: Poses, arrival: int | None) -> None:
        found = self._selector.pick(message)
        self.is_indexed = message.index is not None
        if message.are_transforms:
            for stamp in dict.fromkeys(each.stamp for each in found):
                self._add_frame(stamp, [each for each in found if each.stamp == stamp], arrival)
            return
        if self.source.name:
            self._lists.add(message, len(found))
        stamp, latest = message.stamp, self._latest
        if message.detections:
            self._stamps_poses = bool(stamp)
        elif not stamp and self._stamps_poses and latest and latest.arrival and arrival:
            stamp = latest.stamp + arrival - latest.arrival  # a default message tells of a failure
        self._add_frame(stamp, found, arrival, has_others=bool(message.detections))

    def expire(self, now: int) -> None:
        self._clock.expire(now)

    def flush(self) -> None:
        """The input has ended, so nothing is held back any longer."""
        self._clock.flush()

    def forget_names(self) -> None:
        self._selector = Selector(self.source)

    @property
    def has_separate_lists(self) -> bool:
        return self._lists.are_separate

    @property
    def lone_step(self) -> int:
        """How far its clock last stepped back against the ground truth's."""
        return self._clock.lone_step

    @property
    def delay(self) -> int | None:
        """Arrival less stamp, of the latest estimate, on the ground truth's clock."""
        return self._latest.lag(0) if self._latest else None

    def concerns_object(self, estimate: Estimate) -> bool:
        """False for a list from another class's publisher."""
        return not (estimate.has_others and self._lists.are_separate)

    def status(self) -> EstimateStatus:
        return EstimateStatus(
            self.source,
            self._selector.status(),
            is_unstamped=any(clock.is_unstamped for clock in self._clocks),
            frames=self._count,
            lone_step=max((clock.lone_step for clock in self._clocks), key=abs),
        )

    def _add_frame(
        self, stamp: int, found: list[Detection], arrival: int | None, *, has_others: bool = False
    ) -> None:
        usable = [each for each in found if is_usable(each.pose)]
        if len(usable) > 1:
            usable.sort(key=attrgetter("score"), reverse=True)
        if usable and not (self.examples and self._count % _EXAMPLE_PERIOD):
            self.examples.append(usable[0])
        estimate = Estimate(usable, not found, has_others and not found, self._selector.is_unclear)
        if self.concerns_object(estimate):
            self._count += 1
            estimate.stamp = stamp
            self._clock.add(stamp, arrival, estimate)

    def _add_placed(
        self, time: int, arrival: int | None, estimate: Estimate, *, is_wild: bool = False
    ) -> None:
        estimate.time, own = time, self.offset.from_truth(stamp_of(time))
        if abs(own - estimate.stamp) > 2:  # it had none, so its time of receipt stands in
            estimate.stamp = own
        if segment_of(time) == segment_of(self.truth.last):
            self._truth_delay = self.truth.delay
        estimate.arrival, estimate.truth_delay = arrival, self._truth_delay
        estimate.is_wild = is_wild
        self._latest = self._latest if is_wild else estimate
        self._sink(time, estimate)
