"""Runs a recording through the evaluator."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from ros_adds.evaluation.aligner import Settled
from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.evaluation.pairing import Pairing
from ros_adds.evaluation.rows import Row, Withdrawal
from ros_adds.geometry.pose import SECOND
from ros_adds.streams.timeline import NEVER, SEGMENT, segment_of, stamp_of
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

    is_whole = (start, end) == (-math.inf, math.inf)

    def in_span(time: int) -> bool:
        if is_whole:
            return True
        origin = origins[min(segment_of(time), len(origins) - 1)]
        return start <= (stamp_of(time) - origin) / SECOND <= end

    def wanted(row: Row) -> bool:
        time = row.segment * SEGMENT + streams[row.name].offset.to_truth(row.stamp)
        return not (row.silent and time > cut_at[row.name]) and in_span(time)

    for aligner in evaluator.aligners:
        stream = aligner.stream
        aligner.preview(recording.estimates(stream), recording.margins(stream), in_span)

    def batches() -> Iterator[list[Row]]:
        size = _BATCH_WITH_IMAGES if evaluator.inputs.depths else _BATCH
        batch: list[Row] = []
        for outcomes in _aligned(recording, evaluator):
            for each in outcomes:  # counts settle within the lookahead, so no row is withdrawn
                if not isinstance(each, Withdrawal):
                    batch += filter(wanted, each.rows() if isinstance(each, Pairing) else [each])
            if len(batch) >= size:
                yield batch
                batch = []
        yield batch

    for rows in _scored(batches(), evaluator, jobs):
        for row in rows:
            evaluator.count(row)
        yield rows


def _scored(
    batches: Iterator[list[Row]], evaluator: Evaluator, jobs: int | None
) -> Iterator[list[Row]]:
    """The search needs no interpreter, so it runs while the next batch is aligned."""

    def scored(rows: list[Row]) -> list[Row]:
        evaluator.score(rows, jobs)
        return rows

    if jobs == 1:
        yield from map(scored, batches)
        return
    with ThreadPoolExecutor(1) as scorer:
        running = scorer.submit(scored, next(batches))
        for rows in batches:
            done, running = running, scorer.submit(scored, rows)
            yield done.result()
        yield running.result()


def _aligned(recording: Recording, evaluator: Evaluator) -> Iterator[list[Settled]]:
    # A depth image is at hand only for a moment. Otherwise, aligning twice a second is enough.
    period, aligned_at = 0 if evaluator.inputs.depths else SECOND // 2, 2 * NEVER
    for now in recording.replay():
        if now - aligned_at >= period:
            yield evaluator.align(now)
            aligned_at = now
    yield evaluator.align(evaluator.now, final=True)
