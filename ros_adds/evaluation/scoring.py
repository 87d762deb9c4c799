"""Computes the errors of paired rows, a whole batch at a time."""

import math
from collections.abc import Iterator

import numpy as np

from ros_adds.evaluation.rows import SCORED, Row, View
from ros_adds.evaluation.target import Target
from ros_adds.geometry.matrices import matrices
from ros_adds.geometry.pose import IDENTITY, compose, relative
from ros_adds.metrics.model import Model
from ros_adds.settings.schema import IMAGE_METRICS, METRICS

MSPD_WIDTH = 640  # MSPD is scaled to this image width, as in the BOP challenge
_IDENTITY = np.eye(4)[None]


def score(target: Target, rows: list[Row], jobs: int | None = 1) -> None:
    """Fill in `errors` and `correct`."""
    model, metrics = target.model, target.settings.metrics
    offsets = [relative(row.estimate, row.truth) for row in rows]
    T_estimate_truth = matrices(offsets)
    adds = model.relative_adds(T_estimate_truth, jobs).tolist()
    if len(model.symmetry.transforms) > 1:
        radians = model.symmetry.rotation_errors(T_estimate_truth, _IDENTITY).tolist()
    else:  # live, numpy would take half as long over this as the search takes
        radians = [2 * math.atan2(math.hypot(*each[3:6]), abs(each[6])) for each in offsets]
    for row, error, angle in zip(rows, adds, radians, strict=True):
        row.errors = {
            "adds_m": error,
            "translation_m": math.dist(row.truth[:3], row.estimate[:3]),
            "rotation_deg": math.degrees(angle),
        }
    for metric in [each for each in metrics if each in ("add", "mssd")]:
        at_origin = np.broadcast_to(_IDENTITY, T_estimate_truth.shape)
        for row, error in zip(
            rows, getattr(model, metric)(T_estimate_truth, at_origin), strict=True
        ):
            row.errors[METRICS[metric]] = float(error)
    for row in rows:
        if row.view is not None:
            row.errors.update(_image_errors(model, row, IMAGE_METRICS.intersection(metrics)))
            row.view = None  # frees the depth image
        row.correct = row.errors[target.deciding] < target.threshold


def warm_up(target: Target) -> None:
    """Build the trees and load the libraries now, so that the first frame does not wait."""
    camera = View(np.eye(3), 1, IDENTITY, np.zeros((1, 1))) if target.camera else None
    far = (0.0, 0.0, 10.0, 0.0, 0.0, 0.0, 1.0)  # the search has another precision for far poses
    score(target, [Row(0, 0, "", SCORED, truth=pose, view=camera) for pose in (IDENTITY, far)])


def _image_errors(model: Model, row: Row, metrics: set[str]) -> Iterator[tuple[str, float]]:
    assert row.view is not None
    K, width, T_camera_frame, depth = row.view
    truth, estimate = matrices(compose(T_camera_frame, pose) for pose in (row.truth, row.estimate))
    if "projection" in metrics:
        yield METRICS["projection"], model.projection(truth, estimate, K)
    if "mspd" in metrics:
        yield METRICS["mspd"], model.mspd(truth, estimate, K) * MSPD_WIDTH / width
    if "vsd" in metrics and depth is not None:
        yield METRICS["vsd"], float(model.vsd(truth, estimate, K, depth))
