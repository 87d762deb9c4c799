"""The evaluator run live: rolling windows, gates, and a backlog that cannot grow without end."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.evaluation.rows import JUDGED, Outcome, Row, Status, Withdrawal
from ros_adds.geometry.pose import SECOND
from ros_adds.live.gate import Gate
from ros_adds.live.shedding import Shedding
from ros_adds.live.window import Figures, pooled
from ros_adds.settings.config import Config

_LONGEST_BACKLOG = SECOND // 2


class _Queued(NamedTuple):
    """Times are nanoseconds on the steady clock."""

    outcome: Outcome
    arrived: int  # when the newest message before it came
    queued: int


class Monitor:
    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self.gates = {
            target.name: Gate(target, aligner, evaluator.inputs.timeline)
            for aligner in evaluator.aligners
            for target in aligner.targets
        }
        self._shedding = {name: Shedding() for name in self.gates}
        self._arrived = 0
        self.backlog: deque[_Queued] = deque()

    def note_arrival(self, arrived: int) -> None:
        """Call this after feeding messages, with the steady time at which the newest came."""
        self._arrived = max(self._arrived, arrived)
        for gate in self.gates.values():
            gate.note_truth(self._arrived)

    def align(self, now: int, steady: int, *, final: bool = False) -> None:
        """Queue the rows that are settled."""
        outcomes = self.evaluator.align(now, final=final)
        self.backlog.extend(_Queued(each, self._arrived, steady) for each in outcomes)

    def shed(self, steady: int) -> None:
        """If scoring has rewound behind, give up all but each object's newest frame."""
        if self.backlog and steady - self.backlog[0].queued > _LONGEST_BACKLOG:
            waiting = [
                row
                for row, *_ in self.backlog
                if isinstance(row, Row) and row.status == Status.SCORED
            ]
            newest = {row.name: row for row in waiting}
            for row in waiting:
                if newest[row.name] is not row:
                    row.status, row.view = Status.OVERLOAD, None

    def step(self, announce: Callable[[Row], None] = lambda row: None) -> Outcome:
        """Score the backlog's oldest row. `announce` gets it before any bookkeeping is done."""
        row, arrived, _ = self.backlog.popleft()
        if isinstance(row, Withdrawal):
            self.evaluator.withdraw(row.row)
            self.gates[row.row.name].withdraw(row.row)
            return row
        was_judged = row.status in JUDGED
        self._shedding[row.name].apply(row)
        self.evaluator.score([row])
        announce(row)
        self.evaluator.count(row)
        if was_judged:
            self.gates[row.name].add(row, arrived)
        return row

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
