"""The one evaluator: stamped poses in, judged rows out. The node and `eval` both feed it."""

import math
from collections.abc import Mapping
from functools import partial

from ros_adds.errors import InputError
from ros_adds.evaluation.aligner import Aligner
from ros_adds.evaluation.bias import BiasWatch
from ros_adds.evaluation.rows import SCORED, Row
from ros_adds.evaluation.scoring import score
from ros_adds.evaluation.target import Target
from ros_adds.evaluation.totals import Totals
from ros_adds.geometry.pose import SECOND, nanoseconds
from ros_adds.metrics.model import Model
from ros_adds.settings.config import Config
from ros_adds.streams.inputs import Resolver, Wiring
from ros_adds.streams.messages import LINKS, POSES, Message, Source
from ros_adds.streams.pose_buffer import History

_EXACT_LIVE = 5000  # values in a column, past which a live run keeps a histogram


class Evaluator:
    """Call `add` for each message, `align` now and then, then `score` and `count` its rows.

    `now` is a clock that only times waits: steady or simulated time live, and for a recording the
    stamp that reading has reached.
    """

    def __init__(
        self, config: Config, models: Mapping[str, Model], resolve: Resolver = Source.parse,
        *, recorded: bool = False,
    ) -> None:  # fmt: skip
        self.config = config
        self.recorded = recorded
        longest = max(settings.max_latency for settings in config.objects.values())
        self.hold = nanoseconds(longest) + SECOND if recorded else 0
        self.wiring = wiring = Wiring(config.objects.values(), resolve, self.hold)
        self.targets = {
            name: Target(
                name, settings, models[name], wiring.truth(settings), wiring.camera(settings)
            )
            for name, settings in config.objects.items()
        }
        self.aligners = self._group()
        self.now = self.segment = 0
        self._pruned = 0
        self._restarted_by: History | None = None
        self._settled: list[Row] = []
        for target in self.targets.values():
            history = target.truth.body.history
            history.before_restart = partial(self._on_fallback, history)
            if not target.threshold > 0:
                raise InputError(f"The model of '{target.name}' is one point. Set `threshold_m`.")
        self.reset_totals()

    @property
    def needs_tree(self) -> bool:
        """False once every estimate is known to share its frame with its ground truth."""
        return any(t.truth.uses_tree is not False or t.camera for t in self.targets.values())

    def reset_totals(self) -> None:
        exact_up_to = math.inf if self.recorded else _EXACT_LIVE
        self.totals = {name: Totals(exact_up_to) for name in self.targets}
        self.biases = {name: BiasWatch(whole_run=self.recorded) for name in self.targets}

    def reconfigure(self, config: Config) -> None:
        """Take new thresholds and windows."""
        self.config = config
        for name, target in self.targets.items():
            target.configure(config.objects[name])

    def add(self, topic: str, message: Message, arrival: int | None = None) -> None:
        for sink in self.wiring.sinks[topic]:
            sink(message, arrival)

    def align(self, now: int, *, final: bool = False) -> list[Row]:
        """Rows whose status is settled. With `final`, those that were waiting too."""
        self.now = now
        rows, self._settled = self._settled, []
        for aligner in self.aligners:
            rows += aligner.collect(now, final=final)
        if abs(now - self._pruned) > SECOND // 2:
            self._pruned = now
            for tracker in self.wiring.trackers.values():
                tracker.history.prune()
            for tree in self.wiring.trees:
                tree.prune(now)
        return rows

    def score(self, rows: list[Row], jobs: int | None = 1) -> None:
        """Fill in the rows' errors."""
        by_name: dict[str, list[Row]] = {}
        for row in rows:
            if row.status == SCORED:
                by_name.setdefault(row.name, []).append(row)
        for name, own in by_name.items():
            score(self.targets[name], own, jobs)

    def count(self, row: Row) -> None:
        """Take a row into the totals, once it has its errors."""
        self.totals[row.name].add(row, self.targets[row.name].thresholds)
        if row.status == SCORED:
            self.biases[row.name].add(row)

    def expect_loops(self) -> None:
        """On simulated time, even a short fall of the stamps is a bag that starts again."""
        for spans in self.wiring.spans:
            spans.rewind = min(spans.rewind, SECOND)

    def clock_jumped_back(self) -> None:
        cause, self._restarted_by = self._restarted_by, None
        # A player's clock may run, and jump back, before its first message.
        has_begun = any(a.newest or a.silences.truth_newest is not None for a in self.aligners)
        if has_begun and (cause is None or not cause.just_begun):  # else the stamps told us already
            self.restart()

    def restart(self) -> None:
        """Time starts anew: settle what is pending and forget the histories."""
        for aligner in self.aligners:
            self._settled += aligner.restart(self.now)
        self.segment += 1
        for tracker in self.wiring.trackers.values():
            tracker.history.restart()
        for tree in self.wiring.trees:
            tree.clear()
        for camera in self.wiring.cameras.values():
            camera.clear()

    def _on_fallback(self, history: History) -> None:
        # A few stragglers from the old segment make a history fall back a second time.
        if not (self.segment and history.just_begun):
            self.restart()
            self._restarted_by = history

    def _group(self) -> list[Aligner]:
        """Objects that share a source are instances, unless they also share their ground truth."""
        groups: list[tuple[Source, list[Target]]] = []
        for target in self.targets.values():
            source = self.wiring.source(target.settings.estimate, "estimate")
            if source == target.truth.body.selector.source:
                raise InputError(
                    f"estimate and ground_truth both lead to {source}. Name two sources."
                )
            for shared, members in groups:
                if shared == source and all(_are_instances(target, other) for other in members):
                    members.append(target)
                    break
            else:
                groups.append((source, [target]))
        aligners = [Aligner(source, members, self.hold) for source, members in groups]
        for aligner in aligners:
            sink = partial(self._add_estimate, aligner)
            self.wiring.connect(aligner.selector.source.topic, sink, {POSES, LINKS}, "estimate")
        return aligners

    def _add_estimate(self, aligner: Aligner, message: Message, arrival: int | None) -> None:
        aligner.add(message, arrival, self.now)


def _are_instances(one: Target, other: Target) -> bool:
    if one.truth.body.selector.source == other.truth.body.selector.source:
        return False
    for name in ("time_offset", "estimate_frame", "expected_rate", "max_latency", "miss_after"):
        if getattr(one.settings, name) != getattr(other.settings, name):
            raise InputError(
                f"'{one.name}' and '{other.name}' share their estimates, so `{name}` must be the "
                "same for both."
            )
    return True
