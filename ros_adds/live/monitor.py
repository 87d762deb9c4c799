"""The evaluator run live: messages in, and for each frame a verdict out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import NamedTuple, Protocol

from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.evaluation.missed.live_schedule import LiveSchedule
from ros_adds.evaluation.rows import JUDGED, Frame, Row, Withdrawal
from ros_adds.live.backlog import Backlog, Shedding
from ros_adds.live.freshness import Snapshot
from ros_adds.live.gate import Gate
from ros_adds.live.provisional import Provisional
from ros_adds.live.window import Rolling, pooled
from ros_adds.metrics.model import PointModel
from ros_adds.settings.config import Config
from ros_adds.streams.buffers import Buffers
from ros_adds.streams.inputs import Streams
from ros_adds.streams.messages import Arrived, Origin
from ros_adds.streams.plan import EstimatePlan, Plan
from ros_adds.timing import FOREVER, SECOND, nanoseconds

_SLICE = SECOND // 20  # of scoring, after which the queues and the gate get their turn
_LAST_SLICE = 2 * SECOND  # once the node is told to stop


class Clock(Protocol):
    """Nanoseconds."""

    def steady(self) -> int:
        """The computer's monotonic clock."""

    def waited(self) -> int:
        """The evaluator's clock. It only goes forward, and stands still while a bag is paused."""

    def now(self) -> int:
        """The gate's clock. It is the evaluator's, and runs on while /clock is stopped or held."""

    def is_exact(self) -> bool:
        """False while `now` rests on a guess of how far simulated time has come."""


class Verdict(NamedTuple):
    row: Row
    held_back: str | None  # why its estimate must not be grasped on
    closed_reason: str | None  # of its object's gate; None if that is open

    @property
    def is_verified(self) -> bool:
        return self.held_back is None


class Monitor:
    def __init__(self, plan: Plan, models: Mapping[str, PointModel], clock: Clock) -> None:
        self.streams, self._clock = Streams(plan), clock
        self.evaluator = evaluator = Evaluator(plan, models, Buffers(plan, 0), LiveSchedule)
        self.gates = {
            name: Gate(
                evaluator.targets[name], evaluator.scorers[name], self._snapshot(name, source)
            )
            for source in plan.estimates
            for name in source.objects
        }
        self._backlog = Backlog()
        self._shedding = {name: Shedding() for name in self.gates}
        longest = max(own.settings.max_latency for own in plan.objects.values())
        self._provisional = Provisional(nanoseconds(longest) + SECOND)

    def step(self, messages: Iterable[Arrived], *, final: bool = False) -> Iterator[Verdict]:
        """Take what came since the last step, and judge frames for a slice of time.

        With `final`, nothing more will come, and every frame gets its verdict.
        """
        clock, backlog, evaluator = self._clock, self._backlog, self.evaluator
        placed = self.streams.add(messages, clock.waited(), final=final)
        backlog.extend(evaluator.align(placed, clock.waited(), final=final), clock.steady())
        self._show_gates_the_streams()
        backlog.shed(clock.steady())
        deadline = clock.steady() + (_LAST_SLICE if final else _SLICE)
        while backlog and (final or clock.steady() < deadline):
            if final and clock.steady() >= deadline:
                backlog.give_up()
            match backlog.pop():
                case Frame() as frame:
                    yield self._verdict(*evaluator.score([frame]))
                case Withdrawal(frame):
                    self.gates[frame.name].withdraw(frame)
                    self._provisional.withdraw(frame)

    def settle(self, *, final: bool = False) -> list[Row]:
        """Count the rows that can no longer be withdrawn, and give them."""
        rows = self._provisional.release(None if final else self._clock.waited())
        return self.evaluator.count(rows)

    @property
    def is_busy(self) -> bool:
        return bool(self._backlog)

    @property
    def is_waiting(self) -> bool:
        """Whether an estimate waits for a message of another topic."""
        return any(aligner.pending.waiting for aligner in self.evaluator.aligners.values())

    @property
    def needs_tree(self) -> bool:
        """False once every estimate is known to share its frame with its ground truth."""
        return any(
            target.truth.uses_tree is not False or (target.camera and target.camera.topic)
            for target in self.evaluator.targets.values()
        )

    def counts(self, name: str) -> Counter[str]:
        """The object's frames by status, the provisional ones included."""
        return Counter(self.evaluator.totals[name].counts) + self._provisional.counts[name]

    def closed_reasons(self) -> dict[str, str | None]:
        now = self._clock.now()
        return {name: gate.closed_reason(now) for name, gate in self.gates.items()}

    def pooled(self) -> Rolling:
        """Recall and AUC over all objects' windows."""
        return pooled([gate.window for gate in self.gates.values()])

    def excuse_lost(self, topics: Set[Origin]) -> None:
        """Messages of these topics were dropped unread, which is no fault of an estimator."""
        for source, aligner in self.evaluator.aligners.items():
            if source.source.origin in topics:
                aligner.excuse_silence()

    def reconfigure(self, config: Config) -> None:
        self.evaluator.reconfigure(config)
        for name, gate in self.gates.items():
            gate.reconfigure(self.evaluator.scorers[name])

    def reset(self) -> None:
        """The totals, the windows and what is known of the sources' names start anew."""
        self.settle(final=True)
        self.streams.reset()
        for body in self.evaluator.buffers.bodies.values():
            body.buffer.revoked.clear()
        self.evaluator.reset()
        for gate in self.gates.values():
            gate.reset()

    def _verdict(self, row: Row) -> Verdict:
        gate, now = self.gates[row.frame.name], self._clock.now()
        counted = self._shedding[row.frame.name].apply(row)
        self._provisional.add(counted, self._clock.waited())
        if row.frame.status in JUDGED:
            gate.add(counted, now)
        return Verdict(counted, gate.verify(counted, now), gate.closed_reason(now))

    def _show_gates_the_streams(self) -> None:
        now, is_exact = self._clock.now(), self._clock.is_exact()
        for source in self.evaluator.aligners:
            for name in source.objects:
                self.gates[name].observe(self._snapshot(name, source), now, is_exact=is_exact)

    def _snapshot(self, name: str, source: EstimatePlan) -> Snapshot:
        evaluator, streams = self.evaluator, self.streams
        aligner, body = evaluator.aligners[source], evaluator.targets[name].truth.body
        own = evaluator.plan.objects[name]
        tracker = streams.bodies.get(own.truth)
        watching = [
            streams.bodies[each] for each in (own.truth, own.carrier) if each in streams.bodies
        ]
        return Snapshot(
            segment=streams.timeline.segment,
            is_fixed=body.fixed is not None,
            first_truth=body.buffer.first,
            valid_truth=body.buffer.times[-1] if body.buffer.times else None,
            truth_period=tracker.period if tracker else 0,
            truth_delay=tracker.delay if tracker else None,
            changed_at=min([FOREVER, *(each.changed_at for each in watching)]),
            unchanged_for=max([0, *(each.last - each.changed_at for each in watching)]),
            has_jumped=tracker is not None and tracker.has_jumped,
            latest_estimate=aligner.latest_time,
            lone_step=streams.estimates[source].lone_step,
            patience=aligner.schedule.patience,
            uncounted=aligner.schedule.doubt.more / max(aligner.schedule.doubt.gaps, 1),
        )
