"""Runs a recording through the evaluator."""

import math
import os
from collections import deque
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from operator import attrgetter

from ros_adds.evaluation.aligner import Settled
from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.evaluation.missed.recorded_schedule import RecordedSchedule
from ros_adds.evaluation.missed.schedule import Span
from ros_adds.evaluation.pairing import Pairing
from ros_adds.evaluation.rows import Frame, Row
from ros_adds.metrics.model import PointModel
from ros_adds.streams.buffers import Buffers
from ros_adds.streams.plan import Plan
from ros_adds.timing import FOREVER, SECOND, nanoseconds, segment_of, stamp_of
from ros_adds.workflows.replay.recording import Recording

_POINTS_IN_BATCH = 3_000_000
_FEWEST_FRAMES, _MOST_FRAMES = 30, 2000  # in a batch


class Judging:
    """`span` is the part to score, in seconds from the recording's beginning."""

    def __init__(
        self,
        recording: Recording,
        plan: Plan,
        models: Mapping[str, PointModel],
        span: tuple[float, float] = (-math.inf, math.inf),
    ) -> None:
        self._recording, self._span, self._origins = recording, span, recording.origins()
        self.evaluator = Evaluator(
            plan,
            models,
            Buffers(plan, recording.reach),
            lambda source, truths: RecordedSchedule(
                source, truths, recording.overview(source, self._wanted_of)
            ),
        )
        # Where the estimates were cut off, their silence says nothing about the estimator.
        self._cut_off_at = {
            name: recording.cut_off_at(source) or FOREVER
            for source in plan.estimates
            for name in source.objects
        }

    def rows(self, jobs: int | None = None) -> Iterator[list[Row]]:
        return map(self.evaluator.count, self._scored(jobs))

    def _scored(self, jobs: int | None) -> Iterator[list[Row]]:
        """The search needs no interpreter, so it runs while the next batches are aligned."""
        evaluator = self.evaluator
        if jobs == 1:
            yield from map(evaluator.score, self._batches())
            return
        for scorer in evaluator.scorers.values():
            scorer.warm_up()  # or else each thread would build the trees
        threads = 1 if evaluator.plan.depths else jobs or os.cpu_count() or 1  # VSD has its own
        running: deque[Future[list[Row]]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            for frames in self._batches():
                running.append(pool.submit(evaluator.score, frames))
                while running and (running[0].done() or len(running) > threads + 1):
                    yield running.popleft().result()
            yield from (each.result() for each in running)

    def _batches(self) -> Iterator[list[Frame]]:
        evaluator, now = self.evaluator, 0
        points = max(len(target.model.points) for target in evaluator.targets.values())
        size = min(max(_POINTS_IN_BATCH // points, _FEWEST_FRAMES), _MOST_FRAMES)
        size = _FEWEST_FRAMES if evaluator.plan.depths else size  # each frame holds its image
        batch: list[Frame] = []
        for now, placed in self._recording.replay():
            batch += self._wanted(evaluator.align(placed, now))
            if len(batch) >= size:
                yield batch
                batch = []
        yield [*batch, *self._wanted(evaluator.align([], now, final=True))]

    def _wanted(self, settled: list[Settled]) -> list[Frame]:
        """Counts settle within the lookahead, so no frame is withdrawn."""
        frames = [each for each in settled if isinstance(each, Frame)]
        if len(frames) < len(settled):
            frames += (f for each in settled if isinstance(each, Pairing) for f in each.frames())
        if self._span != (-math.inf, math.inf):
            frames = [f for f in frames if self._span[0] <= self._seconds(f.time) <= self._span[1]]
        cut_off_at = self._cut_off_at
        frames = [
            each for each in frames if not (each.time > cut_off_at[each.name] and each.is_silent)
        ]
        return sorted(frames, key=attrgetter("time"))

    def _wanted_of(self, whole: Span) -> Span:
        start, end = (self._seconds(whole.start) - limit for limit in self._span)
        length = (whole.end - whole.start) / SECOND
        return Span(*(whole.start + nanoseconds(min(max(-s, 0), length)) for s in (start, end)))

    def _seconds(self, time: int) -> float:
        """From the recording's beginning."""
        origin = self._origins[min(segment_of(time), len(self._origins) - 1)]
        return (stamp_of(time) - origin) / SECOND
