"""One source's estimates while they wait, and what to make of several with one stamp."""

from bisect import bisect_left, bisect_right, insort
from collections import OrderedDict
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from ros_adds import limits
from ros_adds.evaluation.rows import Frame
from ros_adds.streams.estimates import Estimate
from ros_adds.streams.plan import EstimatePlan
from ros_adds.timing import SECOND, nanoseconds

_RETRY = SECOND // 4  # an answer that comes this much later is to a new request


class Waiting(NamedTuple):
    estimate: Estimate
    received: int  # on the evaluator's own clock


class Judged(NamedTuple):
    estimate: Estimate
    frames: Sequence[Frame]  # kept for a list without the object, which another may yet overrule


_time = attrgetter("estimate.time")


class Pending:
    def __init__(self, plan: EstimatePlan) -> None:
        self.waiting: list[Waiting] = []  # in the order of time, and then of arrival
        self.has_sibling_lists = False  # several messages have made up one frame
        self.repeats = 0  # estimates that had the stamp of an earlier one, and another pose
        self.whole_seconds = 0  # those of them whose stamp is a whole second
        self._instances, self._is_on_request = len(plan.objects), plan.settings.expected_rate == 0
        self._max_latency = nanoseconds(plan.settings.max_latency)
        self._judged: OrderedDict[int, Judged] = OrderedDict()

    def add(self, new: Waiting) -> None:
        """A list joins a waiting one of the same frame, where a topic has several publishers."""
        waiting = self.waiting
        if not waiting or waiting[-1].estimate.time < new.estimate.time:
            waiting.append(new)
            return
        index = bisect_left(waiting, _time(new), key=_time)
        is_known = index < len(waiting) and _time(waiting[index]) == _time(new)
        if is_known and (merged := self._merged(waiting[index], new)):
            waiting[index], self.has_sibling_lists = merged, True
        else:
            insort(waiting, new, key=lambda each: (_time(each), each.estimate.arrival or 0))

    def count_until(self, time: int) -> int:
        return bisect_right(self.waiting, time, key=_time)

    def earlier(self, estimate: Estimate) -> Judged | None:
        """The same frame, if it was judged before. On request, an image may be tried again."""
        judged = self._judged.get(estimate.time)
        if judged and self._is_on_request and _differ(estimate, judged.estimate):
            waited = (estimate.arrival or 0) - (judged.estimate.arrival or 0)
            return None if waited > _RETRY else judged
        return judged

    def note_repeat(self, estimate: Estimate, earlier: Estimate) -> None:
        if estimate.is_absent or earlier.is_absent:
            self.has_sibling_lists = True
        elif _differ(estimate, earlier):
            self.repeats += 1
            self.whole_seconds += not estimate.stamp % SECOND
            self.has_sibling_lists |= len(earlier.detections) < self._instances > 1

    def remember(self, judged: Judged) -> None:
        self._judged[judged.estimate.time] = judged

    def forget(self) -> None:
        """Those that were judged over `max_latency` before the latest."""
        recent = self._judged
        oldest = next(reversed(recent), 0) - self._max_latency
        while recent and (next(iter(recent)) < oldest or len(recent) > limits.MESSAGE_RATE):
            recent.popitem(last=False)

    def _merged(self, waiting: Waiting, other: Waiting) -> Waiting | None:
        old, new = waiting.estimate, other.estimate
        if old.is_absent or new.is_absent:
            return other if old.is_absent else waiting
        known = [each.pose for each in old.detections]
        has_room = 0 < len(known) < self._instances and not (old.is_ambiguous or new.is_ambiguous)
        if has_room and new.detections and all(each.pose not in known for each in new.detections):
            both = sorted(old.detections + new.detections, key=lambda each: -each.score)
            return waiting._replace(estimate=old._replace(detections=both))
        return None


def _differ(one: Estimate, other: Estimate) -> bool:
    return [d.pose for d in one.detections] != [d.pose for d in other.detections]
