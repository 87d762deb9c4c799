"""The columns and cells of frames.csv."""

import csv
import io
import math
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ros_adds.evaluation.findings.history import ESTIMATE, TRUTH
from ros_adds.evaluation.rows import JUDGED, Row, Sight
from ros_adds.geometry import stacks
from ros_adds.geometry.matrices import Floats, lengths
from ros_adds.geometry.pose import HIDDEN, IDENTITY
from ros_adds.geometry.stacks import Stack
from ros_adds.metrics.table import METRICS
from ros_adds.timing import segment_of

CONDITIONS = (
    *("score", "distance_m", "depth_error_m", "lateral_error_m", "speed_m_s", "turn_deg_s"),
    *("view_azimuth_deg", "view_elevation_deg"),
)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
_DECIMALS = 12  # of poses and conditions, which keeps the file short

Cells = dict[str, NDArray[Any] | list[str]]  # by column, with NaN for a value that does not exist


def as_text(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula; an apostrophe keeps it text."""
    return f"'{name}" if name.startswith(_FORMULA_STARTS) else name


def from_text(cell: str) -> str:
    return cell.removeprefix("'")


BOP_IDENTITY = ("scene_id", "im_id", "obj_id")


class Columns:
    """The columns of frames.csv for a choice of metrics, and the cells of some rows."""

    def __init__(self, metrics: Sequence[str], identity: Sequence[str] = ()) -> None:
        self._further = [
            METRICS[metric].column for metric in metrics if metric not in ("adds", "grasp")
        ]
        self.names = [
            *(identity or ("stamp_ns", "segment", "object")),
            *("status", "correct", "adds_m", "translation_m", "rotation_deg", "latency_s"),
            *self._further,
        ]
        self.error_names = list(self.names)
        self.names += [
            "frame_id",
            *TRUTH,
            *ESTIMATE,
            *CONDITIONS,
            "grasp_error",
            "graspable_on_arrival",
            "label",
            "visible_fraction",
        ]

    def cells(self, rows: Sequence[Row], identity: Sequence[int] = ()) -> Cells:
        frames, errors = [row.frame for row in rows], [row.errors for row in rows]
        sights = [frame.sight for frame in frames]
        is_judged = np.array([frame.status in JUDGED for frame in frames], bool)
        truths = np.where(is_judged[:, None], stacks.of([each.truth for each in sights]), np.nan)
        estimates = stacks.of([row.frame.estimate if row.errors else HIDDEN for row in rows])
        first: list[NDArray[Any] | list[str]] = [
            np.array([frame.stamp for frame in frames], np.int64),
            np.array([segment_of(frame.time) for frame in frames], float),
            [frame.name for frame in frames],
        ]
        if identity:
            scene, image, number = identity
            first = [
                np.full(len(rows), scene),
                np.full(len(rows), float(image)),
                [str(number)] * len(rows),
            ]
        cells = dict(zip(self.names, first, strict=False))
        cells["status"] = [frame.status for frame in frames]
        cells["correct"] = np.where(is_judged, [row.correct for row in rows], np.nan)
        cells["latency_s"] = np.array([frame.latency for frame in frames], float)
        for column in ("adds_m", "translation_m", "rotation_deg", *self._further, "grasp_error"):
            cells[column] = np.array([each.get(column, math.nan) for each in errors], float)
        measured = np.vstack([truths.T, estimates.T, _conditions(sights, truths, estimates)])
        measured = np.where(is_judged, measured.round(_DECIMALS) + 0.0, np.nan)
        cells |= zip([*TRUTH, *ESTIMATE, *CONDITIONS[1:]], measured, strict=True)
        # A message without a score gives 0.
        scores = np.array(
            [
                row.frame.detection.score if row.errors and row.frame.detection else 0
                for row in rows
            ],
            float,
        )
        cells["score"] = np.where(np.isfinite(scores) & (scores != 0), scores, np.nan)
        cells["frame_id"] = [f.sight.frame_id if f.status in JUDGED else "" for f in frames]
        cells["graspable_on_arrival"] = np.array([row.graspable_on_arrival for row in rows], float)
        cells["label"] = [row.label for row in rows]
        cells["visible_fraction"] = np.where(
            is_judged, np.array([s.visible for s in sights], float), np.nan
        )
        return cells


def csv_bytes(rows: Sequence[Sequence[Any]]) -> bytes:
    csv.writer(file := io.StringIO(), lineterminator="\n").writerows(rows)
    return file.getvalue().encode()


def _conditions(sights: Sequence[Sight], truths: Floats, estimates: Floats) -> Floats:
    """A row for each of `CONDITIONS` but the score."""
    cameras: Stack = IDENTITY
    if any(each.camera or each.lacks_camera for each in sights):
        unknown = (HIDDEN if each.lacks_camera else IDENTITY for each in sights)
        pairs = zip(sights, unknown, strict=True)
        cameras = stacks.of(
            each.camera.T_camera_frame if each.camera else other for each, other in pairs
        )
    truths, estimates = (stacks.rows(stacks.compose(cameras, each)) for each in (truths, estimates))
    distances = lengths(truths[:, :3])
    away = np.where(distances > 0, distances, np.nan)[:, None]
    rays, errors = truths[:, :3] / away, estimates[:, :3] - truths[:, :3]
    depths = (rays * errors).sum(axis=1)
    x, y, z = (stacks.rows(stacks.relative(truths, IDENTITY))[:, :3] / away).T
    speeds = np.fromiter(chain.from_iterable([each.motion or HIDDEN[:2] for each in sights]), float)
    return np.array(
        [
            *(distances, depths, lengths(errors - depths[:, None] * rays)),
            *speeds.reshape(-1, 2).T,
            *np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]),
        ]
    )
