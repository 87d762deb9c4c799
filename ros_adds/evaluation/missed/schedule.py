"""The one difference between the node and a recording: what is known of an estimator, and when.

A schedule says which of one source's frames were due and did not come, and up to when frames can be
judged. `now` is on the evaluator's own clock, other times are the timeline's, and all are
nanoseconds.
"""

import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from ros_adds.evaluation.missed.due import AtGivenRate, AtLearnedPace, Doubt, Due, DueFrames, Pace
from ros_adds.evaluation.pending import Waiting
from ros_adds.streams.estimates import Estimate
from ros_adds.streams.lookup import Body
from ros_adds.streams.messages import Detection
from ros_adds.streams.plan import EstimatePlan
from ros_adds.timing import NEVER, SECOND, nanoseconds, segment_of

_EXAMPLE_PERIOD, _EXAMPLES = 5, 400


class Span(NamedTuple):
    """Of one bag or one segment."""

    start: int
    end: int


class RateStatus(NamedTuple):
    hertz: float | None  # at which frames were counted; 0 for an estimator on request
    origin: str | None  # of that rate: given, stamps, or the ground truth's rows
    is_lacking: bool  # there was a silence, and too few stamps tell what it missed
    initial_silence: int | None  # from the first ground truth to the first estimate
    doubt: Doubt


class Schedule(ABC):
    sees_whole_run: bool  # then notices speak of all of it, and not of the present

    def __init__(self, plan: EstimatePlan, truths: list[Body]) -> None:
        """`truths` has one body for each instance."""
        self.given = plan.settings.expected_rate
        self.pace = Pace.of_rate(self.given) if self.given else None
        self.miss_after = nanoseconds(plan.settings.miss_after)
        self.max_latency = nanoseconds(plan.settings.max_latency)
        self.examples: deque[Detection] = deque(maxlen=_EXAMPLES)  # of what the estimator reports
        self.newest_time: int | None = None  # of the frames that came
        self.doubt = Doubt()
        self._truths = truths
        self._origin = "stamps" if self.given is None else "given"
        self._initial_silence: int | None = None
        self._longest_silence = self._seen = 0

    @abstractmethod
    def admit(self, waiting: Waiting) -> None:
        """Take each frame as it comes, with or without the object."""

    @abstractmethod
    def due(self, now: int, *, final: bool) -> Due:
        """For each silence that is new or has changed since the last call."""

    @abstractmethod
    def forget(self, present: int) -> int:
        """Make final what is too old to change, and give the time up to which that is."""

    @abstractmethod
    def spans(self) -> Sequence[Span]:
        """In which the object may have been there, in their order. The last may still grow."""

    @abstractmethod
    def horizon(self, now: int) -> tuple[int, bool]:
        """The time up to which frames are judged, and whether what they lack may still come."""

    @abstractmethod
    def clock_difference(self) -> int | None:
        """How far the estimates trail the ground truth, if that can only be a second clock."""

    def take_of(self, time: int) -> int:
        """The same for all times of one bag or segment."""
        return segment_of(time)

    def wanted(self, span: Span) -> int:
        """How much of the span is scored."""
        return span.end - span.start

    def confirm(self, waiting: Waiting) -> None:  # noqa: B027
        """Take a frame whose wild stamp the ground truth has borne out."""

    def is_too_late(self, time: int) -> bool:
        """Whether the ground truth of that time is given up already."""
        return False

    @property
    def step(self) -> int:
        """From one frame to the next; 0 if none are due."""
        return self.pace.step if self.pace else 0

    @property
    def patience(self) -> int:
        """The silence after which the estimator counts as stopped."""
        return max(self.miss_after, 3 * self.step)

    @property
    def truth_time(self) -> int:
        """Of the newest sample of ground truth; `NEVER` before the first."""
        return max([each.buffer.newest for each in self._truths])

    @property
    def present(self) -> int:
        return time if (time := self.truth_time) != NEVER else self.newest_time or NEVER

    def status(self) -> RateStatus:
        pace, is_learned = self.pace, self._origin == "stamps"
        hertz = round(SECOND / pace.step, 3) if pace and self.given is None else self.given
        is_unsure = is_learned and not (pace and pace.is_sure)
        is_lacking = is_unsure and self._longest_silence > self.miss_after
        origin = None if is_learned and not pace else self._origin
        return RateStatus(hertz, origin, is_lacking, self._initial_silence, self.doubt)

    def _counter(self) -> DueFrames:
        """A new one, which starts from the pace so far."""
        if self.given and self.pace:
            return AtGivenRate(self.pace, self.miss_after)
        return AtLearnedPace(self.pace, self.miss_after)

    def _note_example(self, estimate: Estimate) -> None:
        if estimate.detections and not (self.examples and self._seen % _EXAMPLE_PERIOD):
            self.examples.append(estimate.detections[0])
        self._seen += 1

    def _note_silence(self, length: int) -> None:
        self._longest_silence = max(self._longest_silence, length)

    def _on_its_way(self, lag: int | None) -> int:
        """By how much an estimator with that lag may trail the ground truth."""
        return lag if lag and 0 <= lag <= self.max_latency else 0


def delay_of(estimate: Estimate) -> float:
    """Its latency, but for the offset between two clocks."""
    return math.nan if estimate.arrival is None else estimate.arrival - estimate.stamp
