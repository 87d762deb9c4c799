"""One tracked body in one input: takes its source's messages and keeps the tracker's faults out."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from ros_adds.geometry.pose import HIDDEN
from ros_adds.geometry.stacks import packed
from ros_adds.streams.batches import PoseTable, together
from ros_adds.streams.faults.bunches import BunchSpreader
from ros_adds.streams.faults.freezes import FreezeFilter
from ros_adds.streams.faults.swaps import SwapFilter
from ros_adds.streams.messages import Detection, Poses, Source
from ros_adds.streams.plan import BodyPlan
from ros_adds.streams.samples import NO_SAMPLES, Sampler, Samples
from ros_adds.streams.selector import Selector
from ros_adds.streams.status import BodyStatus
from ros_adds.timing import FOREVER, NEVER, SECOND, stamp_of
from ros_adds.timing.steps import ClockSteps
from ros_adds.timing.stream_clock import StreamClock
from ros_adds.timing.timeline import Rank, Timeline

_LONGEST_BUNCH = SECOND // 50  # of waiting for more samples of it
_MENDED_AT_ONCE = 1024  # samples, which share one period


class BodyStream:
    """selector → clock → bunches → freezes → swaps. Durations are nanoseconds."""

    def __init__(self, plan: BodyPlan, source: Source, timeline: Timeline) -> None:
        self.selector = Selector(source)
        self._plan, self._takes_any_name = plan, source.name is None
        self.clock = StreamClock(timeline, Rank.TRUTH, plan.tree.max_latency, plan.offset)
        self._sampler = Sampler(self.clock)
        self._first = NEVER  # the time of the first message
        self._base = 0  # of the segment that the filters are in
        self._bunches, self._swaps = BunchSpreader(), SwapFilter(may_teleport=not plan.drop_repeats)
        self.clock_steps, self._steps_revoked = ClockSteps(), 0
        self._freezes = FreezeFilter(drop_repeats=plan.drop_repeats)
        self._quiet_since = 0
        self._is_indexed = False  # its frames follow from no motion, so none is a tracker's fault

    @property
    def last(self) -> int:
        """The time of the latest message."""
        return self.clock.latest[0]

    @property
    def delay(self) -> int | None:
        """Arrival less stamp, of the latest message."""
        time, arrival = self.clock.latest
        return None if arrival is None else arrival - stamp_of(time)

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
        is_trusted = self._plan.is_link or not self._plan.drop_repeats or self._first == NEVER
        return FOREVER if is_trusted else self._freezes.changed_at

    def revoked(self) -> list[tuple[int, int]]:
        """From and to when samples that were given out have since turned out to be false."""
        spans = [*self._freezes.revoked, *self._swaps.revoked]
        self._freezes.revoked, self._swaps.revoked = [], []
        steps = self.clock_steps
        if new := steps.count - self._steps_revoked:
            # Two moments share the stamps through which the clock went again.
            spans += [(s.after, s.before + 1) for s in list(steps.recent)[-new:] if s.size > 0]
            self._steps_revoked = steps.count
        return spans

    def add(self, message: Poses, arrival: int | None) -> None:
        for each in self._pick(message, 1):
            self._sampler.add(each.stamp, arrival, packed(*each.pose), each.frame)

    def steps(self, table: PoseTable) -> Iterator[object]:
        """Its names count at once. It is picked from in its turn, when those of all tables do."""
        self._pick(table.columns, len(table))
        return chain.from_iterable(map(self._picked_rows, [table]))

    def take(self, now: int, *, final: bool) -> list[Samples]:
        """The samples that are mended by now. With `final`, nothing is held back any longer."""
        if final:
            self.clock.flush()
        mended = []
        for placed, samples in self._sampler.take():
            if samples.base != self._base:
                mended.append(self._restart(samples.base))
            if self._first == NEVER:
                self._first = samples.time(0)
            self._quiet_since = now
            self.clock_steps.note(placed.base, placed.stamps, placed.arrivals)
            starts = range(0, len(samples), _MENDED_AT_ONCE)
            mended.append(
                Samples.joined([self._mend(samples[k : k + _MENDED_AT_ONCE]) for k in starts])
            )
        if final or (self._bunches.held and now - self._quiet_since > _LONGEST_BUNCH):
            mended.append(self._mend(NO_SAMPLES, is_quiet=True, has_ended=final))
        return mended

    def status(self) -> BodyStatus:
        freezes, max_gap = self._freezes, self._plan.tree.max_gap
        return BodyStatus(
            self.selector.status(),
            is_unstamped=self.clock.is_unstamped,
            whole_seconds=self._bunches.whole_seconds,
            frozen_for=freezes.frozen_for if freezes.frozen_for > max_gap else 0,
            longest_freeze=freezes.longest_freeze if freezes.longest_freeze > max_gap else 0,
            is_fixture=freezes.never_changed and self.last - self._first >= SECOND,
            bunched=self._bunches.moved,
            longest_bunch=self._bunches.largest_move,
            swaps=self._swaps.swaps,
            jumps=tuple(
                jump for jump in self._swaps.accepted if not self.clock_steps.explains(jump.time)
            ),
            clock_steps=tuple(self.clock_steps.recent)[-1:],
        )

    def _picked_rows(self, table: PoseTable) -> Iterator[object]:
        found = self._pick(table.columns, 0)
        return together([self._sampler.steps(table, each) for each in found])

    def _pick(self, message: Poses, count: int) -> list[Detection]:
        """A list without the body says that it is hidden."""
        found = self.selector.pick(
            message, self._takes_any_name or not message.are_transforms, count
        )
        if self.selector.is_unclear:
            return []
        self._is_indexed = message.index is not None
        if not found and not message.are_transforms and np.any(message.stamp):
            return [Detection("", "", message.stamp, HIDDEN)]
        return found

    def _mend(
        self, samples: Samples, *, is_quiet: bool = False, has_ended: bool = False
    ) -> Samples:
        if self._is_indexed:
            return samples
        samples = self._bunches.mend(samples, flush=is_quiet)
        samples = self._freezes.mend(samples)
        return self._swaps.mend(samples, flush=has_ended)

    def _restart(self, base: int) -> Samples:
        """Gives what was held of the segment before."""
        held, self._base = self._mend(NO_SAMPLES, is_quiet=True, has_ended=True), base
        self._bunches.restart()
        self._freezes.restart()
        self._swaps.restart()
        return held
