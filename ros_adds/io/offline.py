"""Runs a recording through the evaluator."""

import math
from collections.abc import Iterator

from ros_adds.core.diagnosis import two_clocks
from ros_adds.core.errors import InputError
from ros_adds.core.evaluator import Evaluator
from ros_adds.core.pose import SECOND
from ros_adds.core.rows import Row
from ros_adds.io.recording import Recording

_BATCH = 2000
_BATCH_WITH_IMAGES = 30


def check_clocks(recording: Recording, evaluator: Evaluator) -> None:
    """Refuse a recording in which no estimate lies in the time of its ground truth."""
    complaints = []
    for aligner in evaluator.aligners:
        source, truth = aligner.selector.source, aligner.targets[0].truth.body.selector.source
        estimates = recording.stamp_range(source.topic, aligner.offset)
        truths = recording.stamp_range(truth.topic, 0)
        if not estimates or not truths or (estimates[0] <= truths[1] and truths[0] <= estimates[1]):
            return
        complaints.append(two_clocks(str(source), truths[0] - estimates[0], aligner.offset).text)
    raise InputError(complaints[0])


def judge(
    recording: Recording, evaluator: Evaluator,
    start: float = -math.inf, end: float = math.inf, jobs: int | None = None,
) -> Iterator[list[Row]]:  # fmt: skip
    """Batches of scored rows from `start` to `end`, in seconds from the recording's beginning."""
    origins = recording.origins()
    offsets = {t.name: aligner.offset for aligner in evaluator.aligners for t in aligner.targets}
    # Where the estimates were cut off, their silence says nothing about the estimator.
    cut_at = {
        target.name: span[1]
        for aligner in evaluator.aligners
        if recording.is_cut_off(topic := aligner.selector.source.topic)
        and (span := recording.stamp_range(topic, aligner.offset))
        for target in aligner.targets
    }

    def wanted(row: Row) -> bool:
        time = row.stamp + offsets[row.name]
        if row.silent and time > cut_at.get(row.name, math.inf):
            return False
        return start <= (time - origins[min(row.segment, len(origins) - 1)]) / SECOND <= end

    size = _BATCH_WITH_IMAGES if evaluator.wiring.cameras else _BATCH
    batch: list[Row] = []
    for rows in _aligned(recording, evaluator):
        batch += filter(wanted, rows)
        if len(batch) >= size:
            evaluator.score(batch, jobs)
            yield batch
            batch = []
    evaluator.score(batch, jobs)
    yield batch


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
