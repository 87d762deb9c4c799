"""Turns one message of estimates into rows, by pairing its poses with ground truth."""

from dataclasses import dataclass

from ros_adds.evaluation.matching import Candidate, match
from ros_adds.evaluation.rows import MISSED, NO_GROUND_TRUTH, SCORED, UNMATCHED, Row
from ros_adds.evaluation.target import Target
from ros_adds.geometry.pose import SECOND, Pose, compose, normalised
from ros_adds.settings.schema import IMAGE_METRICS
from ros_adds.streams.lookup import Lack
from ros_adds.streams.messages import Sighting

# A stamp and an arrival time that are further apart come from different clocks.
_SAME_CLOCK = 3600 * SECOND


@dataclass(slots=True)
class Estimate:
    """One message: its usable poses, the most confident first."""

    time: int  # the stamp on the ground truth's clock
    stamp: int
    poses: list[Sighting]
    delay: int | None  # arrival less stamp
    received: int  # on the evaluator's own clock
    verdict: str | None = None  # a status that was settled on arrival

    @property
    def latency(self) -> float | None:
        return None if self.delay is None or abs(self.delay) > _SAME_CLOCK else self.delay / SECOND

    def row(self, segment: int, target: Target, status: str) -> Row:
        return Row(self.stamp, segment, target.name, status, self.latency)


def pair(
    estimate: Estimate, segment: int, targets: list[Target], frames: list[str],
    truths: list[list[Pose | Lack]],
) -> list[Row]:  # fmt: skip
    """One row for each target, and one for each pose that is left over.

    `truths[t][d]` is target t's pose in `frames[d]`, the frame of detection d. Only as many
    detections count as there are targets: the robot would take the confident ones, not the lucky.
    """
    candidates: list[list[Candidate | None]] = [
        [
            None
            if isinstance(truth, Lack)
            else (
                target.model,
                truth,
                compose(normalised(seen[3]), target.settings.estimate_offset),
            )
            for truth, seen in zip(own, estimate.poses, strict=False)
        ]
        for target, own in zip(targets, truths, strict=True)
    ]
    if len(targets) > 1:
        matched = match(candidates)
    else:
        matched = {0: 0} if candidates[0] and candidates[0][0] else {}
    rows = []
    left_over = len(estimate.poses)
    for index, (target, own) in enumerate(zip(targets, truths, strict=True)):
        lack = next((truth for truth in own if isinstance(truth, Lack)), None)
        candidate = candidates[index][matched[index]] if index in matched else None
        row = estimate.row(
            segment, target, SCORED if candidate else lack.status if lack else MISSED
        )
        if candidate:
            row.frame, (_, row.truth, row.estimate) = frames[matched[index]], candidate
            _add_view(row, target, estimate.time)
        left_over -= row.status != MISSED
        rows.append(row)
    return rows + [estimate.row(segment, targets[0], UNMATCHED) for _ in range(left_over)]


def _add_view(row: Row, target: Target, time: int) -> None:
    if target.camera is None:
        return
    row.view = view = target.camera.view(row.stamp, row.frame, time)
    deciding = target.settings.metrics[0]
    if deciding in IMAGE_METRICS and (view is None or (deciding == "vsd" and view.depth is None)):
        row.status = NO_GROUND_TRUTH
