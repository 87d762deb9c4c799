"""Runs a recording through the evaluator."""

import math
import os
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from ros_adds.evaluation.aligner import Settled
from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.evaluation.pairing import Pairing
from ros_adds.evaluation.rows import Row, Withdrawal
from ros_adds.evaluation.scoring import warm_up
from ros_adds.timing import NEVER, SECOND, SEGMENT, segment_of, stamp_of
from ros_adds.workflows.replay.recording import Recording

_POINTS_IN_BATCH = 3_000_000
_FEWEST_ROWS, _MOST_ROWS = 30, 2000  # in a batch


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
        if is_whole and not row.silent:
            return True
        time = row.segment * SEGMENT + streams[row.name].offset.to_truth(row.stamp)
        return not (row.silent and time > cut_at[row.name]) and in_span(time)

    for aligner in evaluator.aligners:
        stream = aligner.stream
        aligner.preview(recording.estimates(stream), recording.margins(stream), in_span)

    def batches() -> Iterator[list[Row]]:
        points = max(len(target.model.points) for target in evaluator.targets.values())
        size = min(max(_POINTS_IN_BATCH // points, _FEWEST_ROWS), _MOST_ROWS)
        size = _FEWEST_ROWS if evaluator.inputs.depths else size  # each row holds its image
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
    """The search needs no interpreter, so it runs while the next batches are aligned."""

    def scored(rows: list[Row]) -> list[Row]:
        evaluator.score(rows)
        return rows

    if jobs == 1:
        yield from map(scored, batches)
        return
    for target in evaluator.targets.values():
        warm_up(target)  # or else each thread would build the trees
    threads = 1 if evaluator.inputs.depths else jobs or os.cpu_count() or 1  # VSD has its own
    running: deque[Future[list[Row]]] = deque()
    with ThreadPoolExecutor(threads) as scorers:
        for rows in batches:
            running.append(scorers.submit(scored, rows))
            while running and (running[0].done() or len(running) > threads + 1):
                yield running.popleft().result()
        yield from (each.result() for each in running)


def _aligned(recording: Recording, evaluator: Evaluator) -> Iterator[list[Settled]]:
    # A depth image is at hand only for a moment. Otherwise, aligning twice a second is enough.
    period, aligned_at = 0 if evaluator.inputs.depths else SECOND // 2, 2 * NEVER
    for now in recording.replay():
        if now - aligned_at >= period:
            yield evaluator.align(now)
            aligned_at = now
    yield evaluator.align(evaluator.now, final=True)
