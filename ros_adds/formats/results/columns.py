"""The columns and cells of frames.csv."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ros_adds.evaluation.findings.history import ESTIMATE, TRUTH
from ros_adds.evaluation.rows import JUDGED, Frame, Row, Sight
from ros_adds.geometry import stacks
from ros_adds.geometry.matrices import Floats, lengths
from ros_adds.geometry.pose import IDENTITY
from ros_adds.geometry.stacks import Stack
from ros_adds.metrics.table import METRICS
from ros_adds.timing import segment_of

CONDITIONS = (
    *("score", "distance_m", "depth_error_m", "lateral_error_m", "speed_m_s", "turn_deg_s"),
    *("view_azimuth_deg", "view_elevation_deg"),
)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")
_DECIMALS = 12  # of poses and conditions, which keeps the file short
_NO_MOTION = math.nan, math.nan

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
        """Of one row or more."""
        row = _by_field(Row, rows)
        frame = _by_field(Frame, row["frame"])
        sight = _by_field(Sight, frame["sight"])
        is_judged = np.array([status in JUDGED for status in frame["status"]])
        errors = {
            column: _numbers([each.get(column) for each in row["errors"]])
            for column in ("adds_m", "translation_m", "rotation_deg", *self._further, "grasp_error")
        }
        is_scored = ~np.isnan(errors["adds_m"])
        truths, estimates = stacks.of(sight["truth"]), stacks.of(frame["estimate"])
        estimates[~is_scored] = np.nan
        measured = np.vstack([truths.T, estimates.T, _conditions(sight, truths, estimates)])
        measured = measured.round(_DECIMALS) + 0.0  # which drops the sign of a zero
        measured[:, ~is_judged] = np.nan
        scores = _numbers([each and each.score for each in frame["detection"]])
        has_score = is_scored & np.isfinite(scores) & (scores != 0)  # a message without one gives 0
        stamps, segments, names = (
            frame["stamp"],
            list(map(segment_of, frame["time"])),
            frame["name"],
        )
        if identity:
            scene, image, number = identity
            stamps, segments, names = (
                [scene] * len(rows),
                [image] * len(rows),
                [str(number)] * len(rows),
            )
        return {
            self.names[0]: np.array(stamps, np.int64),
            self.names[1]: _numbers(segments),
            self.names[2]: list(names),
            "status": list(frame["status"]),
            "correct": np.where(is_judged, row["correct"], np.nan),
            **errors,
            "latency_s": _numbers(frame["latency"]),
            "frame_id": [
                name if is_kept else ""
                for name, is_kept in zip(sight["frame_id"], is_judged.tolist(), strict=True)
            ],
            **dict(zip([*TRUTH, *ESTIMATE, *CONDITIONS[1:]], measured, strict=True)),
            "score": np.where(has_score, scores, np.nan),
            "graspable_on_arrival": _numbers(row["graspable_on_arrival"]),
            "label": list(row["label"]),
            "visible_fraction": np.where(is_judged, _numbers(sight["visible"]), np.nan),
        }


def csv_bytes(rows: Sequence[Sequence[Any]]) -> bytes:
    csv.writer(file := io.StringIO(), lineterminator="\n").writerows(rows)
    return file.getvalue().encode()


def _by_field(kind: Any, records: Sequence[Any]) -> dict[str, Any]:
    return dict(zip(kind._fields, zip(*records, strict=True), strict=True))


def _numbers(values: Iterable[float | None]) -> Floats:
    return np.fromiter([math.nan if each is None else each for each in values], float)


def _conditions(sight: dict[str, Any], truths: Floats, estimates: Floats) -> Floats:
    """A row for each of `CONDITIONS` but the score."""
    cameras: Stack = IDENTITY
    if any(sight["camera"]) or any(sight["lacks_camera"]):
        cameras = stacks.of([view.T_camera_frame if view else IDENTITY for view in sight["camera"]])
        cameras[list(sight["lacks_camera"])] = np.nan
    truths, estimates = (stacks.rows(stacks.compose(cameras, each)) for each in (truths, estimates))
    distances = lengths(truths[:, :3])
    away = np.where(distances > 0, distances, np.nan)[:, None]
    rays, errors = truths[:, :3] / away, estimates[:, :3] - truths[:, :3]
    depths = (rays * errors).sum(axis=1)
    x, y, z = (stacks.rows(stacks.relative(truths, IDENTITY))[:, :3] / away).T
    speeds = np.fromiter(
        chain.from_iterable([each or _NO_MOTION for each in sight["motion"]]), float
    )
    return np.array(
        [
            *(distances, depths, lengths(errors - depths[:, None] * rays)),
            *speeds.reshape(-1, 2).T,
            *np.degrees([np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))]),
        ]
    )
