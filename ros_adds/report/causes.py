"""The plots that show where an estimator fails."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ros_adds.evaluation.findings.history import History
from ros_adds.evaluation.intervals import share_of
from ros_adds.report.charts import Band, Line, chart, thinned
from ros_adds.report.plots import Plot, Trace

# The title, the axis, and the least spread that is worth a plot.
_CONDITIONS = {
    "distance_m": ("Recall against distance", "distance (m)", 0.02),
    "speed_m_s": ("Recall against speed", "speed (m/s)", 0.02),
    "turn_deg_s": ("Recall against turning", "turning (degrees/s)", 5),
    "score": ("Precision against the estimator's score", "score", 0),
}
_GROUPS, _FEWEST = 8, 10
_CELL = 30  # degrees


class Viewpoint(NamedTuple):
    azimuth: int  # degrees, of the cell's corner
    elevation: int
    recall: float
    frames: int


def cause_plots(traces: list[Trace], bins: int) -> Iterator[Plot]:
    known = [(trace, history) for trace in traces if (history := trace.frames.history())]
    for column, (title, label, least) in _CONDITIONS.items():
        bands = [
            b for trace, history in known if (b := _band(history, column, least, trace.colour))
        ]
        if bands:
            x = np.concatenate([band.x for band in bands])
            margin = np.ptp(x) / 20 or 0.5
            x_range = (x.min() - margin, x.max() + margin)
            share = "precision" if column == "score" else "recall"
            yield Plot(
                f"{title}, with 95% intervals",
                chart([], label, share, x_range=x_range, is_share=True, bands=bands),
            )
    timed = [trace for trace, _ in known if np.isfinite(trace.frames.seconds).any()]
    for column, title in (("depth_error_m", "along"), ("lateral_error_m", "across")):
        lines = [
            thinned(Line(t.frames.seconds, t.frames.columns[column] * 1e3, t.colour), bins)
            for t in timed
            if t.run.is_timed
        ]
        if lines and np.isfinite(x := np.concatenate([line.x for line in lines])).any():
            x_range = (np.nanmin(x), max(np.nanmax(x), np.nanmin(x) + 0.5))
            yield Plot(
                f"Error {title} the line of sight", chart(lines, "time (s)", "mm", x_range=x_range)
            )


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


def _band(history: History, column: str, least: float, colour: str) -> Band | None:
    """Groups of equally many frames."""
    known = np.isfinite(history[column])
    values, correct = history[column][known], history.correct[known]
    if len(values) < 2 * _FEWEST or not np.ptp(values) > least:
        return None
    count = min(_GROUPS, len(values) // _FEWEST)
    groups = np.searchsorted(np.unique(np.quantile(values, np.arange(1, count) / count)), values)
    points: list[list[float]] = []
    for group in np.unique(groups):
        own = groups == group
        points.append([np.median(values[own]), *share_of(correct[own])])
    x, y, low, high = np.transpose(points)
    return Band(x, y, low, high, colour)
