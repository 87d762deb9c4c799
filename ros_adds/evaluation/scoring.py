"""Computes the errors of paired rows, a whole batch at a time."""

import math
from functools import partial
from itertools import groupby

import numpy as np

from ros_adds.evaluation.rows import Row, Status
from ros_adds.evaluation.target import Target
from ros_adds.geometry.matrices import matrices
from ros_adds.geometry.pose import IDENTITY, apart, compose, relative
from ros_adds.metrics.table import Needs, Pairs
from ros_adds.streams.camera import View

_IDENTITY = np.eye(4)[None]


def score(target: Target, rows: list[Row]) -> None:
    """Fill in `errors` and `correct`."""
    model = target.model
    T_estimate_truth = matrices([relative(row.estimate, row.truth) for row in rows])
    distances = [apart(row.estimate, row.truth) for row in rows]
    # Matching instances may have searched for some already.
    unknown = [k for k, row in enumerate(rows) if "adds_m" not in row.errors]
    searched = iter(model.relative_adds(T_estimate_truth[unknown]).tolist() if unknown else ())
    adds = [row.errors["adds_m"] if "adds_m" in row.errors else next(searched) for row in rows]
    if model.symmetry.is_trivial:  # live, numpy would take half as long as the search does
        radians = [each.radians for each in distances]
    else:
        radians = model.symmetry.rotation_errors(T_estimate_truth, _IDENTITY).tolist()
    for row, error, (metres, _), angle in zip(rows, adds, distances, radians, strict=True):
        row.errors = {
            "adds_m": error,
            "translation_m": metres,
            "rotation_deg": math.degrees(angle),
        }
    for metric in target.further_metrics:
        if metric.needs is Needs.POSES:
            pairs = Pairs(T_estimate_truth, np.broadcast_to(_IDENTITY, T_estimate_truth.shape))
            for row, error in zip(rows, metric.compute(model, pairs).tolist(), strict=True):
                row.errors[metric.column] = error
            continue
        seen = [(row, row.view) for row in rows if row.view and row.view.offers >= metric.needs]
        for _, alike in groupby(seen, partial(_likeness, metric.needs)):
            errors = metric.compute(model, _in_camera(own := list(alike)))
            for (row, _), error in zip(own, errors.tolist(), strict=True):
                row.errors[metric.column] = error
    for row in rows:
        row.view = None  # frees the depth image
        row.correct = row.errors[target.deciding] < target.threshold


def warm_up(target: Target) -> None:
    """Build the trees and load the libraries now, so that the first frame does not wait."""
    view = View(np.eye(3), 1, 1, IDENTITY, np.zeros((1, 1)))
    far = (0.0, 0.0, 10.0, 0.0, 0.0, 0.0, 1.0)  # the search has another precision for far poses
    score(target, [Row(0, 0, "", Status.SCORED, truth=pose, view=view) for pose in (IDENTITY, far)])
    np.median([0.0])  # the diagnosis uses it, and its first call imports for 10 ms


def _likeness(needs: Needs, seen: tuple[Row, View]) -> object:
    """Frames that agree in this are computed in one call."""
    _, view = seen
    return view.K.tobytes(), view.width, needs is Needs.DEPTH and id(view.depth)


def _in_camera(seen: list[tuple[Row, View]]) -> Pairs:
    truths = matrices(compose(view.T_camera_frame, row.truth) for row, view in seen)
    estimates = matrices(compose(view.T_camera_frame, row.estimate) for row, view in seen)
    _, view = seen[0]
    return Pairs(truths, estimates, view.K, view.width, view.depth)
