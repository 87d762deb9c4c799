"""The one evaluator: placed poses in, judged rows out. The node and `eval` both feed it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence

from ros_adds.errors import InputError
from ros_adds.evaluation.aligner import Aligner, Settled
from ros_adds.evaluation.bias import BiasSample
from ros_adds.evaluation.losses import Moment
from ros_adds.evaluation.missed.schedule import Schedule
from ros_adds.evaluation.pending import Pending
from ros_adds.evaluation.rows import JUDGED, Frame, Row, Status
from ros_adds.evaluation.scoring import Scorer
from ros_adds.evaluation.target import Target
from ros_adds.evaluation.totals import UNCLEAR, Totals, Unseen, recall_range
from ros_adds.metrics.model import PointModel
from ros_adds.settings.config import Config
from ros_adds.streams.buffers import Buffers
from ros_adds.streams.deliveries import Delivery
from ros_adds.streams.lookup import Body
from ros_adds.streams.plan import EstimatePlan, Plan
from ros_adds.timing import SECOND


class Evaluator:
    """The method is `align`, `score` and `count`.

    They are separate calls because a recording scores thousands of frames at once, and the node
    one at a time. `now` is nanoseconds on a clock that only times waits: steady or simulated time
    live, and for a recording the time that the replay has reached.
    """

    def align(self, placed: Sequence[Delivery], now: int, *, final: bool = False) -> list[Settled]:
        """A frame for each estimate whose truth is known by now, and for each that was missed.

        Several instances come as a `Pairing`, since telling them apart takes as long as scoring.
        With `final`, nothing more will come, so those that were waiting are settled too.
        """
        self.buffers.add(placed)
        for address, estimates in placed:
            if isinstance(address, EstimatePlan):
                self.aligners[address].admit(estimates, now)
        settled = [
            s for aligner in self.aligners.values() for s in aligner.collect(now, final=final)
        ]
        self.buffers.prune(now)
        return settled

    def score(self, frames: Sequence[Frame]) -> list[Row]:
        """Each frame with its errors, if it has both poses."""
        paired = defaultdict(list)
        for frame in frames:
            if frame.status == Status.SCORED:
                paired[frame.name].append(frame)
        rows = {name: iter(self.scorers[name].rows(own)) for name, own in paired.items()}
        scored = [
            next(rows[each.name])
            if each.status == Status.SCORED
            else Row(each, thresholds=self.scorers[each.name].thresholds)
            for each in frames
        ]
        return list(map(self._labelled, scored)) if self.plan.labels else scored

    def count(self, rows: Iterable[Row]) -> list[Row]:
        """Take rows into the totals once they are final, but for those whose object was away."""
        counted, by_name = [], defaultdict(list)
        for row in rows:
            frame = row.frame
            if row.errors or not self._aligner_of[frame.name].absences[frame.name].excuses(frame):
                counted.append(row)
                by_name[frame.name].append(row)
        for name, own in by_name.items():
            totals, schedule = self.totals[name], self._aligner_of[name].schedule
            totals.add(own)
            self.biases[name].add([row for row in own if row.errors])
            take_of, step = schedule.take_of, schedule.step
            totals.losses.add(
                Moment(frame.time, frame.stamp, row.correct, take_of(frame.time), step)
                for row in own
                if (frame := row.frame).status in JUDGED
            )
        return counted

    def __init__(
        self,
        plan: Plan,
        models: Mapping[str, PointModel],
        buffers: Buffers,
        schedule: Callable[[EstimatePlan, list[Body]], Schedule],
    ) -> None:
        self.plan, self.buffers, self.config = plan, buffers, plan.config
        schedules = {
            source: schedule(
                source, [buffers.bodies[plan.objects[n].truth] for n in source.objects]
            )
            for source in plan.estimates
        }
        self.sees_whole_run = all(each.sees_whole_run for each in schedules.values())
        is_recorded = self.sees_whole_run or bool(plan.config.record)
        self.targets = {
            name: Target(
                name,
                own.settings,
                models[name],
                buffers.truth(own),
                buffers.camera(own),
                buffers.labels[own.labels] if own.labels else None,
                is_recorded,
            )
            for name, own in plan.objects.items()
        }
        self.aligners = {
            source: Aligner(Pending(source), own, [self.targets[name] for name in source.objects])
            for source, own in schedules.items()
        }
        self._aligner_of = {n: own for source, own in self.aligners.items() for n in source.objects}
        self.scorers = self._scorers()
        self.totals, self.biases = self._new_totals()

    def unseen(self, name: str) -> Unseen:
        """Doubt is of the source's gaps, and is shared out by the object's frames that came."""
        aligner, counts = self._aligner_of[name], self.totals[name].counts
        gaps, fewer, more = aligner.schedule.doubt
        share = (counts[Status.SCORED] + counts["reported"]) / max(gaps, 1)
        absent_s = aligner.absences[name].duration / SECOND
        unseen = Unseen(min(fewer * share, counts["inferred"]), more * share, absent_s)
        low, high = recall_range(counts, unseen) or (0, 0)
        return unseen if high - low > UNCLEAR else Unseen(absent_s=absent_s)

    def reset(self) -> None:
        """The totals start anew."""
        self.totals, self.biases = self._new_totals()
        for aligner in self.aligners.values():
            aligner.reset()

    def reconfigure(self, config: Config) -> None:
        """Take new thresholds."""
        self.config = config
        self.scorers = self._scorers()

    def _labelled(self, row: Row) -> Row:
        labels = self.targets[row.frame.name].labels
        return row._replace(label=labels.at(row.frame.segment, row.frame.stamp)) if labels else row

    def _scorers(self) -> dict[str, Scorer]:
        scorers = {n: Scorer(t.model, self.config.objects[n]) for n, t in self.targets.items()}
        for name in (name for name, each in scorers.items() if not each.threshold > 0):
            raise InputError(f"The model of '{name}' is one point. Set `threshold_m`.")
        return scorers

    def _new_totals(self) -> tuple[dict[str, Totals], dict[str, BiasSample]]:
        whole_run = self.sees_whole_run
        return (
            {name: Totals(is_bounded=not whole_run) for name in self.targets},
            {name: BiasSample(whole_run=whole_run) for name in self.targets},
        )
