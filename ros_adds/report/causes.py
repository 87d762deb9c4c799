"""The plots that show where an estimator fails."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ros_adds.evaluation.findings.history import History
from ros_adds.evaluation.intervals import share_of
from ros_adds.evaluation.rows import MOVING
from ros_adds.geometry.matrices import Floats
from ros_adds.report.charts import Band, chart
from ros_adds.report.plots import Plot, Trace, line_of, time_chart
from ros_adds.report.time_axis import TimeAxis

# The title, the axis, and the least difference that is more than noise.
_CONDITIONS = {
    "visible_fraction": ("Recall against visibility", "visible share of the object", 0.05),
    "speed_m_s": ("Recall against speed", "speed (m/s)", MOVING[0]),
    "turn_deg_s": ("Recall against turning", "turning (degrees/s)", MOVING[1]),
    "distance_m": ("Recall against distance", "distance (m)", 0.02),
    "score": ("Precision against the estimator's score", "score", 0),
}
_IN_FULL_VIEW = 0.9
_GROUPS, _FEWEST = 8, 10
_CELL = 30  # degrees


class Viewpoint(NamedTuple):
    azimuth: int  # degrees, of the cell's corner
    elevation: int
    recall: float
    frames: int


def cause_plots(traces: list[Trace], axis: TimeAxis, bins: int) -> Iterator[Plot]:
    known = [(trace, history) for trace in traces if (history := trace.frames.history())]
    for column, (title, label, _) in _CONDITIONS.items():
        bands = [b for trace, history in known if (b := band(history, column, trace.colour))]
        if bands:
            x = np.concatenate([band.x for band in bands])
            margin = np.ptp(x) / 20 or 0.5
            x_range = (x.min() - margin, x.max() + margin)
            share = "precision" if column == "score" else "recall"
            yield Plot(
                f"{title}, with 95% intervals",
                chart([], label, share, x_range=x_range, is_share=True, bands=bands),
            )
    timed = [trace for trace, _ in known if trace.run.is_timed]
    for column, title in (("depth_error_m", "along"), ("lateral_error_m", "across")):
        lines = [line_of(trace, axis, column, 1e3, bins) for trace in timed]
        if any(len(line.x) for line in lines):
            yield Plot(f"Error {title} the line of sight", time_chart(axis, lines, "mm"))


def viewpoints(history: History) -> list[Viewpoint]:
    """Where the camera stood, in the model's frame."""
    known = np.isfinite(history["view_azimuth_deg"])
    columns = (history["view_azimuth_deg"][known] + 180).clip(max=359.9) // _CELL
    rows = (history["view_elevation_deg"][known] + 90).clip(max=179.9) // _CELL
    cells = (rows * 12 + columns).astype(int)
    frames, correct = np.bincount(cells), np.bincount(cells, history.correct[known])
    return [
        Viewpoint(k % 12 * _CELL - 180, k // 12 * _CELL - 90, correct[k] / frames[k], frames[k])
        for k in np.flatnonzero(frames >= 3).tolist()
    ]


def band(history: History, column: str, colour: str) -> Band | None:
    """None if the condition never varied."""
    values = history[column]
    if column in ("speed_m_s", "turn_deg_s"):
        # A frame that moves only in the other way says nothing about this one.
        usual, others = history.group("motion", "resting"), values > _CONDITIONS[column][2]
    elif column == "visible_fraction":
        usual, others = values >= _IN_FULL_VIEW, values < _IN_FULL_VIEW
    else:
        usual, others = np.zeros(len(values), bool), np.isfinite(values)
    # Most frames are usual ones, which would otherwise take most of the groups.
    groups = np.searchsorted(_edges(values[others], _CONDITIONS[column][2]), values)
    members = [usual, *(others & (groups == k) for k in np.unique(groups[others]))]
    points = sorted(
        [float(np.median(values[own])), *share_of(history.correct[own])]
        for own in members
        if own.sum() >= _FEWEST
    )
    if len(points) < 2:
        return None
    x, y, low, high = np.transpose(points)
    return Band(x, y, low, high, colour)


def _edges(values: Floats, least: float) -> list[float]:
    """The upper ends of groups of about equally many frames, which span more than noise does."""
    values, edges, start = np.sort(values), [], 0
    size = max(len(values) // _GROUPS, _FEWEST)
    while start + size <= len(values):
        edge = max(values[start + size - 1], values[start] + least)
        start = int(np.searchsorted(values, edge, "right"))
        if len(values) - start >= max(size // 2, _FEWEST):
            edges.append(float(edge))
    return edges
