"""Computes the errors of paired rows, a whole batch at a time."""

import math

import numpy as np

from ros_adds.evaluation.rows import Row, Status
from ros_adds.evaluation.target import Target
from ros_adds.geometry.matrices import matrices
from ros_adds.geometry.pose import IDENTITY, compose, relative, turn_angle
from ros_adds.metrics.table import METRICS, Needs, Pairs
from ros_adds.streams.camera import View

_IDENTITY = np.eye(4)[None]


def score(target: Target, rows: list[Row], jobs: int | None = 1) -> None:
    """Fill in `errors` and `correct`, on `jobs` threads or all cores."""
    model = target.model
    offsets = [relative(row.estimate, row.truth) for row in rows]
    T_estimate_truth = matrices(offsets)
    if all(row.errors for row in rows):  # matching instances has searched already
        adds = [row.errors["adds_m"] for row in rows]
    else:
        adds = model.relative_adds(T_estimate_truth, jobs).tolist()
    if model.symmetry.is_trivial:  # live, numpy would take half as long as the search does
        radians = list(map(turn_angle, offsets))
    else:
        radians = model.symmetry.rotation_errors(T_estimate_truth, _IDENTITY).tolist()
    for row, error, angle in zip(rows, adds, radians, strict=True):
        row.errors = {
            "adds_m": error,
            "translation_m": math.dist(row.truth[:3], row.estimate[:3]),
            "rotation_deg": math.degrees(angle),
        }
    for metric in (METRICS[name] for name in target.settings.metrics if name != "adds"):
        if metric.needs is Needs.POSES:
            pairs = Pairs(T_estimate_truth, np.broadcast_to(_IDENTITY, T_estimate_truth.shape))
            for row, error in zip(rows, metric.compute(model, pairs).tolist(), strict=True):
                row.errors[metric.column] = error
            continue
        for row in rows:
            if row.view is not None and row.view.offers >= metric.needs:
                row.errors[metric.column] = metric.compute(model, _in_camera(row, row.view)).item()
    for row in rows:
        row.view = None  # frees the depth image
        row.correct = row.errors[target.deciding] < target.threshold


def warm_up(target: Target) -> None:
    """Build the trees and load the libraries now, so that the first frame does not wait."""
    view = View(np.eye(3), 1, 1, IDENTITY, np.zeros((1, 1)))
    far = (0.0, 0.0, 10.0, 0.0, 0.0, 0.0, 1.0)  # the search has another precision for far poses
    score(target, [Row(0, 0, "", Status.SCORED, truth=pose, view=view) for pose in (IDENTITY, far)])
    np.median([0.0])  # the diagnosis uses it, and its first call imports for 10 ms


def _in_camera(row: Row, view: View) -> Pairs:
    poses = matrices(compose(view.T_camera_frame, pose) for pose in (row.truth, row.estimate))
    return Pairs(poses[:1], poses[1:], view.K, view.width, view.depth)
