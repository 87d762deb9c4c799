"""One tracked body in one input: takes its source's messages and keeps the tracker's faults out."""

from ros_adds.geometry.pose import Pose
from ros_adds.streams.faults import HIDDEN, Batch
from ros_adds.streams.faults.bunches import BunchSpreader
from ros_adds.streams.faults.freezes import FreezeFilter
from ros_adds.streams.faults.swaps import SwapFilter
from ros_adds.streams.messages import Detection, Poses, Source
from ros_adds.streams.plan import BodyPlan
from ros_adds.streams.pose_buffer import Sample
from ros_adds.streams.selector import Selector
from ros_adds.streams.status import BodyStatus
from ros_adds.timing import FOREVER, NEVER, SECOND, stamp_of
from ros_adds.timing.steps import ClockSteps
from ros_adds.timing.stream_clock import Placed, StreamClock
from ros_adds.timing.timeline import Rank, Timeline

_LONGEST_BUNCH = SECOND // 50  # of waiting for more samples of it


class BodyStream:
    """selector → clock → bunches → freezes → swaps. Durations are nanoseconds."""

    def __init__(self, plan: BodyPlan, source: Source, timeline: Timeline) -> None:
        self.selector = Selector(source)
        self.first = self.last = NEVER  # the times of the first and the latest message
        self._plan, self._takes_any_name = plan, source.name is None
        self._clock = StreamClock[Detection](
            timeline, Rank.TRUTH, plan.tree.max_latency, plan.offset
        )
        self._bunches, self._swaps = BunchSpreader(), SwapFilter(may_teleport=not plan.drop_repeats)
        self.steps, self._steps_revoked = ClockSteps(), 0
        self._freezes = FreezeFilter(drop_repeats=plan.drop_repeats)
        self._unmended: list[tuple[int, Pose, str]] = []
        self._arrival: int | None = None
        self._quiet_since = 0
        self._is_indexed = False  # its frames follow from no motion, so none is a tracker's fault

    @property
    def delay(self) -> int | None:
        """Arrival less stamp, of the latest message."""
        return None if self._arrival is None else self._arrival - stamp_of(self.last)

    @property
    def period(self) -> int:
        """0 until it is known."""
        return self._bunches.period

    @property
    def has_jumped(self) -> bool:
        """Whether it is still open if the body's last jump was real."""
        return bool(self._swaps.held)

    @property
    def changed_at(self) -> int:
        """When the tracker last proved to be awake; `FOREVER` if it need not."""
        is_trusted = self._plan.is_link or not self._plan.drop_repeats or self.first == NEVER
        return FOREVER if is_trusted else self._freezes.changed_at

    def revoked(self) -> list[tuple[int, int]]:
        """From and to when samples that were given out have since turned out to be false."""
        spans = [*self._freezes.revoked, *self._swaps.revoked]
        self._freezes.revoked, self._swaps.revoked = [], []
        if self.steps.count > self._steps_revoked and (step := self.steps.latest).size > 0:
            spans.append((step.after, step.before + 1))  # two moments share these stamps
        self._steps_revoked = self.steps.count
        return spans

    def add(self, message: Poses, arrival: int | None) -> None:
        found = self.selector.pick(message, not message.are_transforms or self._takes_any_name)
        if self.selector.is_unclear:
            return
        self._is_indexed = message.index is not None
        if not found and not message.are_transforms and message.stamp:
            found = [Detection("", "", message.stamp, HIDDEN)]
        for each in found:
            self._note(self._clock.add(each.stamp, arrival, each))

    def take(self, now: int, *, final: bool) -> list[Sample]:
        """The samples that are mended by now. With `final`, nothing is held back any longer."""
        if final:
            self._note(self._clock.flush())
        if self._unmended:
            self._quiet_since = now
        elif not (final or self._bunches.held):
            return []
        batch, self._unmended = Batch.of(self._unmended), []
        if not self._is_indexed:
            is_complete = final or now - self._quiet_since > _LONGEST_BUNCH
            batch = self._bunches.mend(batch, flush=is_complete)
            batch = self._freezes.mend(batch)
            batch = self._swaps.mend(batch, flush=final)
        return batch.samples()

    def status(self) -> BodyStatus:
        freezes, max_gap = self._freezes, self._plan.tree.max_gap
        return BodyStatus(
            self.selector.status(),
            is_unstamped=self._clock.is_unstamped,
            whole_seconds=self._bunches.whole_seconds,
            frozen_for=freezes.frozen_for if freezes.frozen_for > max_gap else 0,
            longest_freeze=freezes.longest_freeze if freezes.longest_freeze > max_gap else 0,
            is_fixture=freezes.never_changed and self.last - self.first >= SECOND,
            bunched=self._bunches.moved,
            longest_bunch=self._bunches.largest_move,
            swaps=self._swaps.swaps,
            jumps=tuple(
                jump for jump in self._swaps.accepted if not self.steps.explains(jump.time)
            ),
            clock_steps=(self.steps.latest,) if self.steps.count else (),
        )

    def _note(self, placed: list[Placed[Detection]]) -> None:
        for time, arrival, found, is_wild in placed:
            if not is_wild:
                if self.first == NEVER:
                    self.first = time
                self.last, self._arrival = time, arrival
                self.steps.note(time, arrival or time)  # a file has only the order of its rows
                self._unmended.append((time, found.pose, found.frame))
