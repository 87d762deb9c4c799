"""An estimator's messages, as the frames of one source."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter

from ros_adds.geometry.pose import SECOND, is_usable
from ros_adds.streams.messages import Detection, Poses, Source
from ros_adds.streams.selector import Selector
from ros_adds.streams.stamps import ZeroStamps
from ros_adds.streams.status import EstimateStatus

# A stamp and an arrival time that are further apart come from different clocks.
_SAME_CLOCK = 3600 * SECOND


@dataclass(slots=True)
class Estimate:
    """What the estimator said about one frame. Times are nanoseconds."""

    time: int  # the stamp on the ground truth's clock
    stamp: int  # on the estimator's clock
    detections: list[Detection]  # the usable ones, the most confident first
    delay: int | None  # arrival less stamp
    received: int = 0  # on the evaluator's own clock
    is_ambiguous: bool = False  # its source did not say which pose is meant
    is_too_old: bool = False  # it came more than `max_latency` after its ground truth

    @property
    def latency(self) -> float | None:
        """Seconds."""
        return None if self.delay is None or abs(self.delay) > _SAME_CLOCK else self.delay / SECOND


class EstimateStream:
    def __init__(self, source: Source, offset: int) -> None:
        """`offset` is the nanoseconds from the estimator's clock to the ground truth's."""
        self.source, self.offset = source, offset
        self.deliver: Callable[[Estimate], None] = lambda estimate: None
        self.selector = Selector(source)
        self.zero_stamps = ZeroStamps()
        self._count = 0

    def add(self, message: Poses, arrival: int | None) -> None:
        found = self.selector.pick(message.detections)
        if not message.are_transforms:
            self._add_frame(message.stamp, found, arrival)
            return
        for stamp in dict.fromkeys(each.stamp for each in found):
            self._add_frame(stamp, [each for each in found if each.stamp == stamp], arrival)

    def status(self) -> EstimateStatus:
        names = self.selector.status()
        return EstimateStatus(self.source, names, self.zero_stamps.replaced, self._count)

    def _add_frame(self, stamp: int, found: list[Detection], arrival: int | None) -> None:
        stamp = self.zero_stamps.replace(stamp, arrival)
        usable = [each for each in found if is_usable(each.pose)]
        if len(usable) > 1:
            usable.sort(key=attrgetter("score"), reverse=True)
        self._count += 1
        delay = None if arrival is None else arrival - stamp
        self.deliver(Estimate(stamp + self.offset, stamp, usable, delay))
