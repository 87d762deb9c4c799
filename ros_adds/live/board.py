"""Each object's state at a glance, for /diagnostics, the log and a terminal."""

from collections import deque
from typing import Any, NamedTuple

from ros_adds.evaluation.rows import Status
from ros_adds.evaluation.totals import graspable, graspable_on_arrival, precision
from ros_adds.live.monitor import Monitor
from ros_adds.metrics.table import METRICS, Label
from ros_adds.timing import SECOND

_RATE_SPAN = 2 * SECOND


class ObjectState(NamedTuple):
    name: str
    closed_reason: str | None
    error: float | None  # of the newest frame, in the deciding metric
    label: Label  # of that metric
    values: dict[str, Any]  # as /diagnostics gives them


class Board:
    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor
        self._counts: dict[tuple[str, str], deque[tuple[int, int]]] = {}

    def read(self, now: int, steady: int) -> list[ObjectState]:
        evaluator, states = self._monitor.evaluator, {}
        streams = self._monitor.streams.status()
        for source, aligner in evaluator.aligners.items():
            estimates = aligner.status()
            for target in aligner.targets:
                name, gate = target.name, self._monitor.gates[target.name]
                counts, reason = self._monitor.counts(name), gate.closed_reason(now)
                truth_count = target.truth.body.buffer.valid_count
                values = {
                    "ok": int(reason is None),
                    "recall": gate.window.recall if len(gate.window) else None,
                    "auc": gate.window.auc if len(gate.window) else None,
                    "precision": precision(counts),
                    "graspable": graspable(counts),
                    "graspable_on_arrival": graspable_on_arrival(counts),
                    "held_back": gate.held_back,
                    "rate_hz": estimates.rate.hertz,
                    "rate_from": estimates.rate.origin,
                    "threshold": evaluator.scorers[name].threshold,
                    "estimate_rate_hz": self._rate(
                        (name, "estimate"), streams.estimates[source].frames, steady
                    ),
                    "ground_truth_rate_hz": self._rate((name, "truth"), truth_count, steady),
                    "latency_s": estimates.latency,
                    **{each.value: counts[each] for each in Status},
                    **{key: counts[key] for key in ("correct", "hidden_flips")},
                }
                label = METRICS[target.settings.metrics[0]].label
                states[name] = ObjectState(name, reason, gate.newest_error(now), label, values)
        return [states[name] for name in evaluator.targets]

    def _rate(self, stream: tuple[str, str], count: int, steady: int) -> float | None:
        earlier = self._counts.setdefault(stream, deque())
        earlier.append((steady, count))
        while len(earlier) > 2 and steady - earlier[0][0] > _RATE_SPAN:
            earlier.popleft()
        then, before = earlier[0]
        return round((count - before) * SECOND / (steady - then), 1) if steady > then else None
