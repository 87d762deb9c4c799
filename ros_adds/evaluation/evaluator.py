"""The one evaluator: stamped poses in, judged rows out. The node and `eval` both feed it."""

from collections.abc import Mapping
from functools import partial

from ros_adds.errors import InputError
from ros_adds.evaluation.aligner import Aligner
from ros_adds.evaluation.bias import BiasSample
from ros_adds.evaluation.policy import Policy
from ros_adds.evaluation.rows import Row, Status
from ros_adds.evaluation.scoring import score
from ros_adds.evaluation.target import Target
from ros_adds.evaluation.totals import Totals
from ros_adds.geometry.pose import SECOND
from ros_adds.metrics.model import Model
from ros_adds.settings.config import Config
from ros_adds.streams.estimates import Estimate
from ros_adds.streams.inputs import Inputs, Resolver
from ros_adds.streams.instances import instance_groups
from ros_adds.streams.messages import Message, Source
from ros_adds.streams.pose_buffer import PoseBuffer


class Evaluator:
    """The method has four steps: `add` each message, then `align`, `score` and `count`.

    They are separate calls because a recording scores thousands of rows at once, while the node
    publishes each frame's error before it does the bookkeeping.

    `now` is nanoseconds on a clock that only times waits: steady or simulated time live, and for a
    recording the stamp that reading has reached.
    """

    def __init__(
        self,
        config: Config,
        models: Mapping[str, Model],
        policy: Policy,
        resolve: Resolver = Source.parse,
    ) -> None:
        self.config, self.policy = config, policy
        self.inputs = inputs = Inputs(config.objects.values(), resolve, policy.lookahead)
        self.targets = {
            name: Target(
                name, settings, models[name], inputs.truth(settings), inputs.camera(settings)
            )
            for name, settings in config.objects.items()
        }
        self.aligners = self._group()
        self.now = self.segment = 0
        self._pruned = 0
        self._restarted_by: PoseBuffer | None = None
        self._settled: list[Row] = []
        for target in self.targets.values():
            history = target.truth.body.buffer
            history.before_restart = partial(self._on_fallback, history)
            if not target.threshold > 0:
                raise InputError(f"The model of '{target.name}' is one point. Set `threshold_m`.")
        self.reset_totals()

    @property
    def needs_tree(self) -> bool:
        """False once every estimate is known to share its frame with its ground truth."""
        return any(t.truth.uses_tree is not False or t.camera for t in self.targets.values())

    def reset_totals(self) -> None:
        self.totals = {name: Totals(self.policy.exact_values) for name in self.targets}
        self.biases = {
            name: BiasSample(whole_run=self.policy.is_recording) for name in self.targets
        }

    def reconfigure(self, config: Config) -> None:
        """Take new thresholds and windows."""
        self.config = config
        for name, target in self.targets.items():
            target.configure(config.objects[name])

    def add(self, topic: str, message: Message, arrival: int | None = None) -> None:
        """Step 1: ground truth and TF are buffered, and an estimate joins those that wait."""
        self.inputs.add(topic, message, arrival)

    def align(self, now: int, *, final: bool = False) -> list[Row]:
        """Step 2: a row for each estimate whose truth is known, and for each frame that was missed.

        With `final`, nothing more will come, so those that were waiting get their rows too.
        """
        self.now = now
        rows, self._settled = self._settled, []
        for aligner in self.aligners:
            rows += aligner.collect(now, final=final)
        if abs(now - self._pruned) > SECOND // 2:
            self._pruned = now
            for tracker in self.inputs.ground_truths.values():
                tracker.buffer.prune()
            for tree in self.inputs.trees:
                tree.prune(now)
        return rows

    def score(self, rows: list[Row], jobs: int | None = 1) -> None:
        """Step 3: fill in the rows' errors, on `jobs` threads or all cores."""
        by_name: dict[str, list[Row]] = {}
        for row in rows:
            if row.status == Status.SCORED:
                by_name.setdefault(row.name, []).append(row)
        for name, own in by_name.items():
            score(self.targets[name], own, jobs)

    def count(self, row: Row) -> None:
        """Step 4: take a row into the totals."""
        self.totals[row.name].add(row, self.targets[row.name].thresholds)
        if row.status == Status.SCORED:
            self.biases[row.name].add(row)

    def expect_loops(self) -> None:
        """On simulated time, even a short fall of the stamps is a bag that starts again."""
        for spans in self.inputs.spans:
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
        for tracker in self.inputs.ground_truths.values():
            tracker.buffer.restart()
        for tree in self.inputs.trees:
            tree.clear()
        for camera in self.inputs.cameras.values():
            camera.clear()

    def _on_fallback(self, history: PoseBuffer) -> None:
        # A few stragglers from the old segment make a history fall back a second time.
        if not (self.segment and history.just_begun):
            self.restart()
            self._restarted_by = history

    def _group(self) -> list[Aligner]:
        groups = instance_groups(self.config, self.inputs)
        aligners = []
        for names in groups:
            stream = self.inputs.estimate_stream(self.config.objects[names[0]])
            aligners.append(Aligner(stream, [self.targets[name] for name in names], self.policy))
            stream.deliver = partial(self._admit, aligners[-1])
        return aligners

    def _admit(self, aligner: Aligner, estimate: Estimate) -> None:
        aligner.admit(estimate, self.now)
