"""Runs a recording through the evaluator."""

import math
from collections.abc import Iterator

from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.evaluation.rows import Outcome, Row
from ros_adds.geometry.pose import SECOND
from ros_adds.streams.timeline import NEVER, SEGMENT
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
    streams = {t.name: aligner.stream for aligner in evaluator.aligners for t in aligner.targets}
    # Where the estimates were cut off, their silence says nothing about the estimator.
    cut_at = {name: recording.cut_off_at(stream) or math.inf for name, stream in streams.items()}

    def wanted(row: Row) -> bool:
        stamp = row.stamp + streams[row.name].offset
        if row.silent and row.segment * SEGMENT + stamp > cut_at[row.name]:
            return False
        return start <= (stamp - origins[min(row.segment, len(origins) - 1)]) / SECOND <= end

    def scored(rows: list[Row]) -> list[Row]:
        evaluator.score(rows, jobs)
        for row in rows:
            evaluator.count(row)
        return rows

    size = _BATCH_WITH_IMAGES if evaluator.inputs.depths else _BATCH
    batch: list[Row] = []
    for outcomes in _aligned(recording, evaluator):
        # Counts settle within the lookahead, so a recording has no row to withdraw.
        batch += (row for row in outcomes if isinstance(row, Row) and wanted(row))
        if len(batch) >= size:
            yield scored(batch)
            batch = []
    yield scored(batch)


def _aligned(recording: Recording, evaluator: Evaluator) -> Iterator[list[Outcome]]:
    for aligner in evaluator.aligners:
        aligner.preview(recording.estimates(aligner.stream), recording.margins(aligner.stream))
    # A depth image is at hand only for a moment. Otherwise, aligning twice a second is enough.
    period, aligned_at = 0 if evaluator.inputs.depths else SECOND // 2, 2 * NEVER
    for now in recording.replay():
        if now - aligned_at >= period:
            yield evaluator.align(now)
            aligned_at = now
    yield evaluator.align(evaluator.now, final=True)
