"""Runs a recording through the evaluator."""

import math
from collections.abc import Iterator

from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.evaluation.rows import Row
from ros_adds.geometry.pose import SECOND
from ros_adds.workflows.replay.recording import Recording

_BATCH = 2000
_BATCH_WITH_IMAGES = 30


def judge(
    recording: Recording,
    evaluator: Evaluator,
    start: float = -math.inf,
    end: float = math.inf,
    jobs: int | None = None,
) -> Iterator[list[Row]]:
    """Batches of scored rows from `start` to `end`, in seconds from the recording's beginning."""
    origins = recording.origins()
    offsets = {t.name: aligner.offset for aligner in evaluator.aligners for t in aligner.targets}
    # Where the estimates were cut off, their silence says nothing about the estimator.
    cut_at = {
        target.name: last
        for aligner in evaluator.aligners
        if (last := recording.cut_off_at(aligner.source.topic, aligner.offset))
        for target in aligner.targets
    }

    def wanted(row: Row) -> bool:
        time = row.stamp + offsets[row.name]
        if row.silent and time > cut_at.get(row.name, math.inf):
            return False
        return start <= (time - origins[min(row.segment, len(origins) - 1)]) / SECOND <= end

    def scored(rows: list[Row]) -> list[Row]:
        evaluator.score(rows, jobs)
        for row in rows:
            evaluator.count(row)
        return rows

    size = _BATCH_WITH_IMAGES if evaluator.inputs.cameras else _BATCH
    batch: list[Row] = []
    for rows in _aligned(recording, evaluator):
        batch += filter(wanted, rows)
        if len(batch) >= size:
            yield scored(batch)
            batch = []
    yield scored(batch)


def _aligned(recording: Recording, evaluator: Evaluator) -> Iterator[list[Row]]:
    current = 0
    for epoch, now, topic, messages in recording.events():
        if epoch != current:
            evaluator.restart()
            current = epoch
        yield evaluator.align(now)
        for message, arrival in messages:
            evaluator.add(topic, message, arrival)
    yield evaluator.align(evaluator.now, final=True)
