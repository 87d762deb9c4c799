"""The evaluator run live: rolling windows, gates, and a backlog that cannot grow without end."""

import math
from collections import deque
from collections.abc import Callable

from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.evaluation.rows import JUDGED, OVERLOAD, SCORED, Row
from ros_adds.geometry.pose import SECOND
from ros_adds.live.gate import Gate
from ros_adds.settings.config import Config

_LONGEST_BACKLOG = SECOND // 2


class Monitor:
    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self.gates = {
            target.name: Gate(target, aligner)
            for aligner in evaluator.aligners
            for target in aligner.targets
        }
        self._heard = 0
        self.backlog: deque[tuple[Row, int, int]] = deque()  # with when heard and queued

    def hear(self, heard: int) -> None:
        """Call this after feeding messages, with the steady time at which the newest came."""
        self._heard = max(self._heard, heard)
        for gate in self.gates.values():
            gate.hear_truth(self._heard)

    def align(self, now: int, steady: int, *, final: bool = False) -> None:
        """Queue the rows that are settled."""
        heard = self._heard
        self.backlog.extend((row, heard, steady) for row in self.evaluator.align(now, final=final))

    def shed(self, steady: int) -> None:
        """If scoring has fallen behind, give up all but each object's newest frame."""
        if self.backlog and steady - self.backlog[0][2] > _LONGEST_BACKLOG:
            waiting = [row for row, *_ in self.backlog if row.status == SCORED]
            newest = {row.name: row for row in waiting}
            for row in waiting:
                if newest[row.name] is not row:
                    row.status, row.view = OVERLOAD, None

    def step(self, announce: Callable[[Row], None] = lambda row: None) -> Row:
        """Score the backlog's oldest row. `announce` gets it before any bookkeeping is done."""
        row, heard, _ = self.backlog.popleft()
        self.evaluator.score([row])
        announce(row)
        self.evaluator.count(row)
        if row.status in JUDGED:
            self.gates[row.name].add(row, heard)
        return row

    def pooled(self) -> tuple[float, float]:
        """Recall and AUC over all objects' windows."""
        windows = [gate.window for gate in self.gates.values()]
        frames = sum(map(len, windows)) or math.nan
        return sum(w.correct for w in windows) / frames, sum(w.area for w in windows) / frames

    def reconfigure(self, config: Config) -> None:
        self.evaluator.reconfigure(config)
        for gate in self.gates.values():
            gate.reconfigure()

    def reset(self) -> None:
        self.evaluator.reset_totals()
        for gate in self.gates.values():
            gate.reset()
