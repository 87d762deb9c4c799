"""The one evaluator: stamped poses in, judged rows out. The node and `eval` both feed it."""

from collections.abc import Collection, Mapping

from ros_adds.errors import InputError
from ros_adds.evaluation.aligner import Aligner, Settled
from ros_adds.evaluation.bias import BiasSample
from ros_adds.evaluation.policy import Policy
from ros_adds.evaluation.rows import Row, Status
from ros_adds.evaluation.scoring import score
from ros_adds.evaluation.target import Target
from ros_adds.evaluation.totals import Totals
from ros_adds.metrics.model import Model
from ros_adds.settings.config import Config
from ros_adds.streams.inputs import Inputs, Resolver
from ros_adds.streams.instances import instance_groups
from ros_adds.streams.messages import Message, Sample, Source
from ros_adds.timing import SECOND


class Evaluator:
    """The method has four steps: `add` each message, then `align`, `score` and `count`.

    They are separate calls because a recording scores thousands of rows at once, while the node
    publishes each frame's error before it does the bookkeeping.

    `now` is nanoseconds on a clock that only times waits: steady or simulated time live, and for a
    recording the time that the replay has reached.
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
        self.aligners = [self._aligner(names) for names in instance_groups(config, inputs)]
        inputs.begin()
        self.now = self._pruned = 0
        for target in self.targets.values():
            target.keeps_rows = policy.is_recording or bool(config.record)
            if not target.threshold > 0:
                raise InputError(f"The model of '{target.name}' is one point. Set `threshold_m`.")
        self._begin_totals()

    @property
    def needs_tree(self) -> bool:
        """False once every estimate is known to share its frame with its ground truth."""
        return any(
            target.truth.uses_tree is not False or (target.camera and target.camera.topic)
            for target in self.targets.values()
        )

    def reset(self) -> None:
        """The totals start anew, and so does what is known of the sources' names."""
        self._begin_totals()
        self.inputs.forget_names()
        for aligner in self.aligners:
            aligner.reset()

    def reconfigure(self, config: Config) -> None:
        """Take new thresholds and windows."""
        self.config = config
        for name, target in self.targets.items():
            target.configure(config.objects[name])

    def add(self, topic: str, message: Message | Sample, arrival: int | None = None) -> None:
        """Step 1: the message gets its time. Truth and TF are buffered, and an estimate waits."""
        self.inputs.add(topic, message, arrival)

    def align(self, now: int, *, final: bool = False) -> list[Settled]:
        """Step 2: a row for each estimate whose truth is known, and for each frame that was missed.

        Several instances come as a `Pairing`, since telling them apart takes as long as scoring.
        With `final`, nothing more will come, so those that were waiting get their rows too.
        """
        self.now = now
        if final:
            self.inputs.flush()
        else:
            self.inputs.expire(now)
        outcomes: list[Settled] = []
        for aligner in self.aligners:
            outcomes += aligner.collect(now, final=final)
        if abs(now - self._pruned) > SECOND // 2:
            self._pruned = now
            self.inputs.prune(now)
        return outcomes

    def excuse_lost(self, topics: Collection[str]) -> None:
        """Messages of these topics were dropped unread, which is no fault of an estimator."""
        for aligner in self.aligners:
            if aligner.stream.source.topic in topics:
                aligner.missed.excuse()

    def score(self, rows: list[Row]) -> None:
        """Step 3: fill in the rows' errors."""
        by_name: dict[str, list[Row]] = {}
        for row in rows:
            if row.status == Status.SCORED:
                by_name.setdefault(row.name, []).append(row)
        for name, own in by_name.items():
            score(self.targets[name], own)

    def count(self, row: Row) -> None:
        """Step 4: take a row into the totals."""
        self.totals[row.name].add(row, self.targets[row.name].thresholds)
        if row.status == Status.SCORED:
            self.biases[row.name].add(row)

    def withdraw(self, row: Row) -> None:
        """Take a missed frame out of the totals again."""
        self.totals[row.name].withdraw(row, self.targets[row.name].thresholds)

    def _begin_totals(self) -> None:
        self.totals = {name: Totals(self.policy.exact_values) for name in self.targets}
        whole_run = self.policy.is_recording
        self.biases = {name: BiasSample(whole_run=whole_run) for name in self.targets}

    def _aligner(self, names: list[str]) -> Aligner:
        stream = self.inputs.estimate_stream(self.config.objects[names[0]])
        aligner = Aligner(stream, [self.targets[name] for name in names], self.policy)
        stream.deliver = lambda _time, estimate: aligner.admit(estimate, self.now)
        return aligner
