"""Computes the errors of one object's frames, a whole batch at a time."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from ros_adds.evaluation.rows import Frame, Row, Sight, Status
from ros_adds.geometry.matrices import Floats, matrices
from ros_adds.geometry.pose import IDENTITY, Pose, apart, compose, relative
from ros_adds.metrics.model import PointModel
from ros_adds.metrics.table import METRICS, Grasp, Metric, Needs, Pairs
from ros_adds.settings.schema import Settings
from ros_adds.streams.camera import View
from ros_adds.streams.lookup import LookupFailure

_IDENTITY = np.eye(4)[None]


class Scorer:
    def __init__(self, model: PointModel, settings: Settings) -> None:
        self.model, self.settings = model, settings
        self.metrics = {
            name: METRICS[name](model, settings) for name in (*settings.metrics, "adds")
        }
        self.threshold_m, self._grasp = self.metrics["adds"].threshold, Grasp(model, settings)
        # Each metric's threshold in its own unit, by its column.
        self.thresholds = {each.column: each.threshold for each in self.metrics.values()}
        self.deciding = self.metrics[settings.metrics[0]].column
        self.threshold = self.thresholds[self.deciding]

    def rows(self, frames: Sequence[Frame]) -> list[Row]:
        """For frames that have both poses."""
        T_estimate_truth = matrices([relative(each.estimate, each.sight.truth) for each in frames])
        distances = [apart(each.estimate, each.sight.truth) for each in frames]
        if self.model.symmetry.is_trivial:  # live, numpy would take half as long as the search does
            radians = [each.radians for each in distances]
        else:
            radians = self.model.symmetry.rotation_errors(T_estimate_truth, _IDENTITY).tolist()
        errors = [
            {"adds_m": math.nan, "translation_m": metres, "rotation_deg": math.degrees(angle)}
            for (metres, _), angle in zip(distances, radians, strict=True)
        ]
        truths, estimates = (
            matrices(f.sight.truth for f in frames),
            matrices(f.estimate for f in frames),
        )
        whole = Pairs(truths, estimates, nearest=self._nearest(frames, T_estimate_truth))
        for metric in (self.metrics | {"grasp": self._grasp}).values():
            is_of_poses = metric.needs is Needs.POSES
            for places, pairs in (
                [(range(len(frames)), whole)] if is_of_poses else _in_camera(metric, frames)
            ):
                for k, error in zip(places, metric.errors(pairs).tolist(), strict=True):
                    errors[k][metric.column] = error
        # A row may be kept for long, and its depth image is large.
        kept = [each if each.depth is None else each._replace(depth=None) for each in frames]
        rows = list(map(self._row, kept, errors))
        still = self.still_graspable(rows, [each.move for each in frames])
        return [
            Row(*row[:4], None if row.frame.move is None else is_still)
            for row, is_still in zip(rows, still, strict=True)
        ]

    def still_graspable(
        self, rows: Sequence[Row], moves: Sequence[Pose | LookupFailure | None]
    ) -> list[bool]:
        """Whether each row's estimate may be grasped on, also after its object has moved so.

        No distance grows by more than the points have moved, which spares a second search.
        """
        still, moved = [False] * len(rows), {}
        has_tolerance = self.settings.tolerance is not None
        for k, (row, move) in enumerate(zip(rows, moves, strict=True)):
            if isinstance(move, tuple) and row.is_graspable:
                shift = self.model.displacement(move)
                in_metres = self.deciding.endswith("_m")
                still[k] = not in_metres or row.errors[self.deciding] + shift < self.threshold
                if has_tolerance:
                    moved[k] = compose(row.frame.sight.truth, move)
                else:
                    still[k] &= row.errors[Grasp.column] + shift / self.threshold_m < 1
        if moved:
            pairs = Pairs(matrices(moved.values()), matrices(rows[k].frame.estimate for k in moved))
            for k, error in zip(moved, self._grasp.errors(pairs).tolist(), strict=True):
                still[k] &= error < 1
        return still

    def judged_again(self, row: Row) -> Row:
        """A row that was scored under other thresholds."""
        frame = row.frame
        error = self._grasp.errors(Pairs(matrices([frame.sight.truth]), matrices([frame.estimate])))
        return self._row(frame, {**row.errors, Grasp.column: float(error[0])})

    def _row(self, frame: Frame, errors: dict[str, float]) -> Row:
        return Row(frame, errors, errors[self.deciding] < self.threshold, self.thresholds)

    def warm_up(self) -> None:
        """Build the trees and load the libraries now, so that the first frame does not wait."""
        view, depth = View(np.eye(3), 1, 1, IDENTITY), np.zeros((1, 1))
        far = (0.0, 0.0, 10.0, 0.0, 0.0, 0.0, 1.0)  # the search has another precision for far poses
        sights = [Sight("", pose, view) for pose in (IDENTITY, far)]
        self.rows([Frame("", 0, 0, Status.SCORED, sight=each, depth=depth) for each in sights])
        np.median([0.0])  # the diagnosis uses it, and its first call imports for 10 ms

    def _nearest(self, frames: Sequence[Frame], T_estimate_truth: Floats) -> Floats:
        """Matching instances may have searched for some already."""
        nearest = np.array([each.nearest or (math.nan, math.nan) for each in frames])
        if unknown := [k for k, each in enumerate(frames) if each.nearest is None]:
            nearest[unknown] = self.model.nearest_distances(T_estimate_truth[unknown])
        return nearest


def _in_camera(metric: Metric, frames: Sequence[Frame]) -> Iterator[tuple[Sequence[int], Pairs]]:
    """The frames that have what the metric needs, in groups that are computed in one call."""
    needs_depth = metric.needs is Needs.DEPTH
    seen = [
        (k, view, each.depth if needs_depth else None)
        for k, each in enumerate(frames)
        if (view := each.sight.camera) and not (needs_depth and each.depth is None)
    ]
    for _, group in groupby(seen, lambda each: (each[1].K.tobytes(), each[1].width, id(each[2]))):
        alike = list(group)
        truths = matrices(compose(v.T_camera_frame, frames[k].sight.truth) for k, v, _ in alike)
        estimates = matrices(compose(v.T_camera_frame, frames[k].estimate) for k, v, _ in alike)
        _, view, depth = alike[0]
        yield [k for k, _, _ in alike], Pairs(truths, estimates, view.K, view.width, depth)
