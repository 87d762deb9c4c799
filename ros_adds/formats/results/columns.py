"""The columns and cells of frames.csv."""

import csv
import io
import math
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

import numpy as np

from ros_adds.evaluation.findings.history import ESTIMATE, TRUTH
from ros_adds.evaluation.rows import JUDGED, Frame, Row, Sight, Status
from ros_adds.geometry.pose import IDENTITY, Pose, compose, relative
from ros_adds.metrics.table import METRICS

CONDITIONS = (
    *("score", "distance_m", "depth_error_m", "lateral_error_m", "speed_m_s", "turn_deg_s"),
    *("view_azimuth_deg", "view_elevation_deg"),
)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def as_text(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula; an apostrophe keeps it text."""
    return f"'{name}" if name.startswith(_FORMULA_STARTS) else name


def from_text(cell: str) -> str:
    return cell.removeprefix("'")


BOP_IDENTITY = ("scene_id", "im_id", "obj_id")


class Columns:
    """The columns of frames.csv for a choice of metrics, and each row's cells."""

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

    def cells(self, row: Row, identity: Sequence[int] = ()) -> list[Any]:
        """None stands for a value that does not exist."""
        frame, error = row.frame, row.errors.get
        is_judged = frame.status in JUDGED
        cells = [
            *(identity or (frame.stamp, frame.segment, as_text(frame.name))),
            frame.status.value,
            int(row.correct) if is_judged else None,
            *(error("adds_m"), error("translation_m"), error("rotation_deg"), frame.latency),
            *map(error, self._further),
        ]
        if not is_judged:
            return [*cells, *[None] * (len(self.names) - len(cells) - 2), as_text(row.label), None]
        estimate = frame.estimate if frame.status == Status.SCORED else [None] * 7
        sight = frame.sight
        cells += [as_text(sight.frame_id), *sight.truth, *estimate, *conditions(frame)]
        on_arrival = row.graspable_on_arrival
        cells += [error("grasp_error"), None if on_arrival is None else int(on_arrival)]
        return [*cells, as_text(row.label), sight.visible]

    def lines(self, rows: Sequence[Sequence[Any]]) -> bytes:
        """Of such cells. Poses and conditions get twelve digits, in a third of the time."""
        exact = len(self.error_names) + 1
        pattern = ",%.12g" * (len(self.names) - exact - 2) + ","
        heads: list[str] = []
        tails: list[str] = []
        csv.writer(SimpleNamespace(write=heads.append)).writerows(row[:exact] for row in rows)
        csv.writer(SimpleNamespace(write=tails.append)).writerows(row[-2:] for row in rows)
        numbers = np.array([row[exact:-2] for row in rows], float).tolist()
        middles = ((pattern % tuple(own)).replace("nan", "") for own in numbers)
        return "".join(
            f"{head[:-2]}{middle}{tail[:-2]}\n"
            for head, middle, tail in zip(heads, middles, tails, strict=True)
        ).encode()


def csv_bytes(rows: Sequence[Sequence[Any]]) -> bytes:
    csv.writer(file := io.StringIO(), lineterminator="\n").writerows(rows)
    return file.getvalue().encode()


def conditions(frame: Frame) -> list[float | None]:
    """In the order of `CONDITIONS`."""
    sight, has_estimate = frame.sight, frame.status == Status.SCORED
    truth = _in_camera(sight, sight.truth)
    tx, ty, tz = truth[:3]
    distance = None if sight.lacks_camera else math.hypot(tx, ty, tz)
    score = depth = lateral = azimuth = elevation = None
    if distance:
        x, y, z = relative(truth, IDENTITY)[:3]
        azimuth = math.degrees(math.atan2(y, x))
        elevation = math.degrees(math.atan2(z, math.hypot(x, y)))
    if has_estimate and distance:
        x, y, z = _in_camera(sight, frame.estimate)[:3]
        depth = (x * tx + y * ty + z * tz) / distance - distance
        scale = 1 + depth / distance
        lateral = math.hypot(x - scale * tx, y - scale * ty, z - scale * tz)
    if frame.detection and math.isfinite(frame.detection.score):
        score = frame.detection.score or None  # which is what a message without one gives
    return [score, distance, depth, lateral, *(sight.motion or (None, None)), azimuth, elevation]


def _in_camera(sight: Sight, pose: Pose) -> Pose:
    if sight.camera is None or sight.camera.T_camera_frame is IDENTITY:
        return pose
    return compose(sight.camera.T_camera_frame, pose)
