"""The evaluator run live: a backlog of frames, and for each object a rolling window and a gate."""

from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.evaluation.rows import JUDGED, Outcome, Row, Status, Withdrawal
from ros_adds.live.backlog import Backlog
from ros_adds.live.gate import Gate
from ros_adds.live.shedding import Shedding
from ros_adds.live.window import Figures, pooled
from ros_adds.settings.config import Config


class Monitor:
    """After feeding the evaluator call `align`, and then `score_next` and `count` in turn.

    `now` is nanoseconds on the gate's clock, and `steady` on the computer's monotonic one.
    """

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self.gates = {
            target.name: Gate(target, aligner, evaluator.inputs.timeline)
            for aligner in evaluator.aligners
            for target in aligner.targets
        }
        self.backlog = Backlog()
        self._shedding = {name: Shedding() for name in self.gates}

    def align(self, steady: int, *, final: bool = False) -> None:
        """Queue the frames that are settled."""
        self.backlog.extend(self.evaluator.align(self.evaluator.now, final=final), steady)

    def note_arrivals(self, now: int, *, is_exact: bool = True) -> None:
        """Call this whenever all topics have been fed, before any gate is asked."""
        for gate in self.gates.values():
            gate.note_arrivals(now, is_exact=is_exact)

    def score_next(self) -> Outcome | None:
        """Take one step: at most one search. None if that has not yet made a row."""
        outcome = self.backlog.pop()
        if isinstance(outcome, Row) and outcome.status == Status.SCORED:
            self.evaluator.score([outcome])
        return outcome

    def count(self, outcome: Outcome, now: int) -> None:
        if isinstance(outcome, Withdrawal):
            self.evaluator.withdraw(outcome.row)
            self.gates[outcome.row.name].withdraw(outcome.row)
            return
        is_judged = outcome.status in JUDGED
        self._shedding[outcome.name].apply(outcome)
        self.evaluator.count(outcome)
        if is_judged:
            self.gates[outcome.name].add(outcome, now)

    def pooled(self) -> Figures:
        """Recall and AUC over all objects' windows."""
        return pooled([gate.window for gate in self.gates.values()])

    def reconfigure(self, config: Config) -> None:
        self.evaluator.reconfigure(config)
        for gate in self.gates.values():
            gate.reconfigure()

    def reset(self) -> None:
        self.evaluator.reset()
        for gate in self.gates.values():
            gate.reset()
