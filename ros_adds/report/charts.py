"""Charts as inline SVG. Users' text never enters one: titles and legends are in the page."""

import io
import threading
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import (
    FixedLocator,
    FuncFormatter,
    LogLocator,
    MaxNLocator,
    NullLocator,
    ScalarFormatter,
)

from ros_adds.geometry.matrices import Floats

RUN_COLOURS = (
    "#1f6fb2",
    "#d97a00",
    "#2a9160",
    "#8a55b8",
    "#7a5c44",
    "#c74f9b",
    "#4d5560",
    "#0f9fb0",
)
_MISSED, _GAP, _THRESHOLD = "#d0342c", "#d5d9de", "#222222"
_DRAWING = threading.Lock()  # all charts share their axes
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "ros_adds",
    "path.simplify": False,
    "font.size": 11.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a919a",
    "axes.titley": 1.0,
    "axes.grid": True,
    "grid.color": "#eceef1",
    "axes.axisbelow": True,
    "lines.solid_capstyle": "round",
    "text.usetex": False,
}


class Line(NamedTuple):
    x: Floats
    y: Floats
    colour: str


class Band(NamedTuple):
    x: Floats
    y: Floats
    low: Floats
    high: Floats
    colour: str


def thinned(line: Line, bins: int) -> Line:
    """The lowest and highest point of each stretch, so no spike is lost; broken at gaps."""
    kept = np.isfinite(line.x) & np.isfinite(line.y)
    x, y = line.x[kept], line.y[kept]
    if len(x) < 2:
        return Line(x.repeat(2), y.repeat(2), line.colour)
    width = max(np.ptp(x), 1e-9) / bins
    longest_step = max(4 * float(np.median(np.abs(np.diff(x)))), 2.5 * width)
    stretch = ((x - x.min()) / width).astype(int)
    order = np.argsort(stretch, kind="stable")
    starts, heights = np.flatnonzero(np.diff(stretch[order], prepend=-1)), y[order]
    sizes = np.diff(starts, append=len(x))
    extremes = [each.reduceat(heights, starts).repeat(sizes) for each in (np.minimum, np.maximum)]
    ends = np.concatenate([np.maximum.reduceat(order * (heights == e), starts) for e in extremes])
    ends = ends[np.argsort(x[ends], kind="stable")]
    x, y = x[ends], y[ends]
    breaks = np.flatnonzero(np.diff(x) > longest_step) + 1
    return Line(np.insert(x, breaks, np.nan), np.insert(y, breaks, np.nan), line.colour)


def chart(
    lines: Sequence[Line],
    x_label: str,
    y_label: str,
    *,
    x_range: tuple[float, float],
    is_share: bool = False,
    level: float | None = None,
    upright: float | None = None,
    missed: Sequence[Line] = (),
    gaps: Floats | None = None,
    bands: Sequence[Band] = (),
    wide: bool = False,
    ticks: Mapping[float, str] | None = None,
    breaks: Sequence[float] = (),
) -> str:
    """`level` and `upright` are thresholds; `missed` and `gaps` are times to mark.

    An axis in several parts has its own `ticks`, by their place, and `breaks` between the parts.
    """
    with _DRAWING, matplotlib.rc_context():
        matplotlib.rc_file_defaults()  # a notebook's style is not the page's
        matplotlib.rcParams.update(_STYLE)
        axes = _axes(wide)
        for artist in (*axes.lines, *axes.patches, *axes.collections):
            artist.remove()
        axes.set_yscale("linear")
        for x, y, colour in lines:
            axes.plot(x, y, color=colour, linewidth=1.3)
        for band in bands:
            axes.fill_between(
                band.x, band.low, band.high, color=band.colour, alpha=0.2 / len(bands), linewidth=0
            )
            axes.plot(band.x, band.y, color=band.colour, linewidth=1.3, marker="o", markersize=4)
        if level is not None:
            axes.axhline(level, color=_THRESHOLD, linestyle="--", linewidth=1)
        if upright is not None:
            axes.axvline(upright, color=_THRESHOLD, linestyle="--", linewidth=1)
        axes.set(xlabel=x_label, ylabel=y_label, xlim=x_range)
        axes.xaxis.set_major_locator(MaxNLocator(10 if wide else 5, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(ScalarFormatter())
        if ticks is not None:
            axes.xaxis.set_major_locator(FixedLocator(list(ticks)))
            axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: ticks.get(x, "")))
        for place in breaks:
            axes.axvline(place, color="#8a919a", linewidth=0.8)
        _scale(axes, lines, level, is_share=is_share, room_below=0.05 * len(missed))
        on_frame = axes.get_xaxis_transform()
        if gaps is not None and len(gaps):
            x, y = _runs_of(gaps, x_range)
            axes.fill(x, y, color=_GAP, linewidth=0, transform=on_frame, zorder=0.6)
        for row, (times, _, colour) in enumerate(missed):
            x, y = _runs_of(times, x_range)
            colour = colour if len(missed) > 1 else _MISSED
            axes.fill(x, 0.04 * y + 0.05 * row, color=colour, linewidth=0, transform=on_frame)
        text = io.StringIO()
        no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        FigureCanvasSVG(axes.figure).print_svg(text, metadata=no_metadata)
    svg = text.getvalue()
    return " ".join(svg[svg.index("<svg") :].split())


@cache
def _axes(wide: bool) -> Any:
    """Used again for each chart, since making axes and their ticks takes longer than drawing."""
    width, height = (11.4, 3.6) if wide else (5.5, 3.0)
    axes = Figure((width, height)).add_axes(
        (0.8 / width, 0.6 / height, 1 - 1.0 / width, 1 - 0.7 / height)
    )
    axes.xaxis.set_label_coords(0.5, -0.33 / (height - 0.7))
    axes.yaxis.set_label_coords(-0.58 / (width - 1.0), 0.5)
    return axes


def _scale(
    axes: Any, lines: Sequence[Line], level: float | None, *, is_share: bool, room_below: float
) -> None:
    values = np.concatenate([[0.0], *(line.y[np.isfinite(line.y)] for line in lines)])
    top, bottom = max(values.max(), level or 0, 1e-3), values.min()
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    if is_share:
        axes.set_ylim(-0.03, 1.03)
    elif level and top > 15 * level:  # else the frames near the threshold would be squashed flat
        low = max(min(values[1:].min(), level / 2), level / 100)
        for line in axes.lines:
            line.set_ydata(np.maximum(line.get_ydata(), low))
        axes.set_yscale("log")
        axes.set_ylim(low / 1.2 * (low / top) ** room_below, top * 1.3)
        axes.yaxis.set_major_locator(LogLocator(numticks=8))
        axes.yaxis.set_minor_locator(NullLocator())
    else:
        axes.set_ylim(bottom - (0.02 + room_below) * (top - bottom), top + 0.08 * (top - bottom))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))


def _runs_of(times: Floats, x_range: tuple[float, float]) -> tuple[Floats, Floats]:
    """The outline of the stretches that hold any of the times, as one polygon of height 1."""
    counts, edges = np.histogram(times[np.isfinite(times)], 500, x_range)
    corners = edges[np.flatnonzero(np.diff(counts > 0, prepend=False, append=False))].repeat(2)
    return corners, np.resize([0.0, 1.0, 1.0, 0.0], len(corners))
