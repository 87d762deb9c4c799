"""Computes the errors of one object's frames, a whole batch at a time."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, repeat

import numpy as np

from ros_adds.evaluation.rows import Frame, Row, Sight, Status
from ros_adds.geometry import stacks
from ros_adds.geometry.matrices import Floats
from ros_adds.geometry.pose import HIDDEN, IDENTITY, Pose
from ros_adds.geometry.stacks import Stack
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
        computed = (self.metrics | {"grasp": self._grasp}).values()
        self._of_poses = [each for each in computed if each.needs is Needs.POSES]
        self._of_images = [each for each in computed if each.needs is not Needs.POSES]

    def rows(self, frames: Sequence[Frame]) -> list[Row]:
        """For frames that have both poses."""
        errors = self._errors(frames)
        still = self.still_graspable(frames, errors, [each.move for each in frames])
        deciding, threshold, thresholds = self.deciding, self.threshold, self.thresholds
        return [
            Row(
                frame if frame.depth is None else frame._replace(depth=None),  # which is large
                own,
                own[deciding] < threshold,
                thresholds,
                None if frame.move is None else is_still,
            )
            for frame, own, is_still in zip(frames, errors, still, strict=True)
        ]

    def still_graspable(
        self,
        frames: Sequence[Frame],
        errors: Sequence[Mapping[str, float]],
        moves: Sequence[Pose | LookupFailure | None],
    ) -> list[bool]:
        """Whether each frame's estimate may be grasped on, also after its object has moved so.

        No distance grows by more than the points have moved, which spares a second search.
        """
        known = stacks.of([move if isinstance(move, tuple) else HIDDEN for move in moves])
        shifts = stacks.displacements(known, *self.model.ball).tolist()
        # How much each error may grow for each metre.
        of_deciding = 1 if self.deciding.endswith("_m") else 0
        of_grasp = 0 if self.settings.tolerance else 1 / self.threshold_m
        deciding, threshold, grasp = self.deciding, self.threshold, Grasp.column
        still = [
            own[deciding] + of_deciding * shift < threshold and own[grasp] + of_grasp * shift < 1
            for own, shift in zip(errors, shifts, strict=True)
        ]
        if self.settings.tolerance and (chosen := [k for k, each in enumerate(still) if each]):
            truths = stacks.compose(stacks.of(frames[k].sight.truth for k in chosen), known[chosen])
            pairs = _pairs(truths, stacks.of(frames[k].estimate for k in chosen))
            for k, error in zip(chosen, self._grasp.errors(pairs).tolist(), strict=True):
                still[k] = error < 1
        return still

    def judged_again(self, row: Row) -> Row:
        """A row that was scored under other thresholds."""
        (error,) = self._grasp.errors(_pairs(row.frame.sight.truth, row.frame.estimate)).tolist()
        errors = {**row.errors, Grasp.column: error}
        return Row(row.frame, errors, errors[self.deciding] < self.threshold, self.thresholds)

    def warm_up(self) -> None:
        """Build the trees and load the libraries now, so that the first frame does not wait."""
        view, depth = View(np.eye(3), 1, 1, IDENTITY), np.zeros((1, 1))
        far = (0.0, 0.0, 10.0, 0.0, 0.0, 0.0, 1.0)  # the search has another precision for far poses
        sights = [Sight("", pose, view) for pose in (IDENTITY, far)]
        self.rows([Frame("", 0, 0, Status.SCORED, sight=each, depth=depth) for each in sights])
        np.median([0.0])  # the diagnosis uses it, and its first call imports for 10 ms

    def _errors(self, frames: Sequence[Frame]) -> list[dict[str, float]]:
        truths = stacks.of([each.sight.truth for each in frames])
        estimates = stacks.of([each.estimate for each in frames])
        T_estimate_truth = stacks.matrices(stacks.relative(estimates, truths))
        metres, radians = stacks.apart(estimates, truths).T
        if not self.model.symmetry.is_trivial:
            radians = self.model.symmetry.rotation_errors(T_estimate_truth, _IDENTITY)
        whole = _pairs(truths, estimates, nearest := self._nearest(frames, T_estimate_truth))
        columns = {
            "adds_m": nearest[:, 0],
            "translation_m": metres,
            "rotation_deg": np.degrees(radians),
        }
        columns |= {each.column: each.errors(whole) for each in self._of_poses}
        values = zip(*[each.tolist() for each in columns.values()], strict=True)
        errors = list(map(dict, map(zip, repeat(columns), values)))
        for metric in self._of_images:
            for places, pairs in _in_camera(metric, frames):
                for k, error in zip(places, metric.errors(pairs).tolist(), strict=True):
                    errors[k][metric.column] = error
        return errors

    def _nearest(self, frames: Sequence[Frame], T_estimate_truth: Floats) -> Floats:
        """Matching instances may have searched for some already."""
        known = {k: each.nearest for k, each in enumerate(frames) if each.nearest}
        if not known:
            return self.model.nearest_distances(T_estimate_truth)
        nearest, unknown = np.empty((len(frames), 2)), np.delete(range(len(frames)), list(known))
        nearest[list(known)] = list(known.values())
        nearest[unknown] = self.model.nearest_distances(T_estimate_truth[unknown])
        return nearest


def _pairs(truths: Stack, estimates: Stack, nearest: Floats | None = None) -> Pairs:
    return Pairs(stacks.matrices(truths), stacks.matrices(estimates), nearest=nearest)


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
        cameras = stacks.of(view.T_camera_frame for _, view, _ in alike)
        truths = stacks.compose(cameras, stacks.of(frames[k].sight.truth for k, _, _ in alike))
        estimates = stacks.compose(cameras, stacks.of(frames[k].estimate for k, _, _ in alike))
        _, view, depth = alike[0]
        yield (
            [k for k, _, _ in alike],
            _pairs(truths, estimates)._replace(K=view.K, width=view.width, depth=depth),
        )
