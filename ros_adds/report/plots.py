"""The plots of one object, with a line for each run."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ros_adds.evaluation.rows import JUDGED, Status
from ros_adds.formats.results.frames import Frames
from ros_adds.formats.results.reading import Run
from ros_adds.formats.results.schema import ObjectFigures
from ros_adds.geometry.matrices import Floats
from ros_adds.live.window import RollingWindow
from ros_adds.metrics.table import AUC_RANGE, METRICS, Label
from ros_adds.report.charts import Line, chart, thinned
from ros_adds.report.text import percent
from ros_adds.report.time_axis import TimeAxis

LABELS = {metric.column: metric.label for metric in METRICS.values()} | {
    "translation_m": Label("Translation error", "mm", 1000),
    "rotation_deg": Label("Rotation error", "degrees"),
    "latency_s": Label("Latency", "ms", 1000),
}
_STEADY_LATENCY = 0.001  # seconds, by which it must vary to be worth a plot


class Trace(NamedTuple):
    """One object in one run."""

    run: Run
    name: str
    colour: str

    @property
    def frames(self) -> Frames:
        return self.run.frames[self.name]

    @property
    def figures(self) -> ObjectFigures:
        return self.run.summary["objects"][self.name]

    def tells(self, metric: str) -> bool:
        """ADD calls a symmetric object wrong where it is right, so it shows only if it decides."""
        if metric != "add" or metric == self.figures["metric"] or not self.run.is_timed:
            return True
        return not self.run.settings(self.name)["symmetry"]


class Plot(NamedTuple):
    title: str
    svg: str
    wide_svg: str | None = None  # takes its place on a large screen
    is_marked: bool = False


def time_chart(axis: TimeAxis, lines: Sequence[Line], unit: str, **options: Any) -> str:
    ticks = axis.ticks(10 if options.get("wide") else 6)
    return chart(
        lines, axis.title, unit, x_range=axis.range, ticks=ticks, breaks=axis.breaks(), **options
    )


def line_of(trace: Trace, axis: TimeAxis, column: str, factor: float, bins: int) -> Line:
    x = axis.places(trace.run, trace.frames.seconds)
    return thinned(Line(x, trace.frames.columns[column] * factor, trace.colour), bins)


def plots(traces: list[Trace], axis: TimeAxis, bins: int) -> Iterator[Plot]:
    timed = [trace for trace in traces if trace.run.is_timed]
    if not timed:
        yield _recall_by_threshold(traces)
        return
    thresholds = {METRICS[m].column: value for m, value in timed[0].figures["thresholds"].items()}
    thresholds["grasp_error"] = 1.0
    deciding = METRICS[timed[0].figures["metric"]].column

    def over_time(column: str, *, wide: bool = False) -> str:
        _, unit, factor = LABELS[column]
        lines = [
            line_of(t, axis, column, factor, bins) for t in timed if column in t.frames.columns
        ]
        level = thresholds[column] * factor if column in thresholds else None
        if column != deciding:
            return time_chart(axis, lines, unit, level=level)
        missed = [Line(_times(t, axis, Status.MISSED), np.empty(0), t.colour) for t in timed]
        gaps = np.concatenate(
            [_times(t, axis, Status.NO_GROUND_TRUTH, Status.NO_TRANSFORM) for t in timed]
        )
        return time_chart(axis, lines, unit, level=level, missed=missed, gaps=gaps, wide=wide)

    title = f"{LABELS[deciding].title} over time"
    yield Plot(title, over_time(deciding), over_time(deciding, wide=True), is_marked=True)
    settings = timed[0].run.settings(timed[0].name)
    window = (
        f"{settings['window_frames']} frames"
        if settings["window_frames"]
        else f"{settings['window']:g} s"
    )
    rolling = [thinned(_rolling_recall(trace, axis), bins) for trace in timed]
    level = settings["min_recall"]
    svg = time_chart(axis, rolling, "recall", is_share=True, level=level)
    yield Plot(f"Rolling recall over {window}", svg)
    yield _recall_by_threshold(traces)
    for column, (title, _, _) in LABELS.items():
        if column != deciding and _is_worth_a_plot(timed, column):
            yield Plot(title, over_time(column))


def _is_worth_a_plot(traces: list[Trace], column: str) -> bool:
    if column == METRICS["add"].column and not any(trace.tells("add") for trace in traces):
        return False
    values = np.concatenate([trace.frames.columns.get(column, []) for trace in traces])
    values = values[np.isfinite(values)]
    return bool(len(values) and (column != "latency_s" or np.ptp(values) > _STEADY_LATENCY))


def _times(trace: Trace, axis: TimeAxis, *statuses: Status) -> Floats:
    return axis.places(trace.run, trace.frames.seconds[trace.frames.having(*statuses)])


def _rolling_recall(trace: Trace, axis: TimeAxis) -> Line:
    frames, settings = trace.frames, trace.run.settings(trace.name)
    judged = frames.having(*JUDGED)
    window = RollingWindow(0.5, settings["window"], settings["window_frames"])
    columns = (frames.stamps, frames.columns["segment"].astype(int), 1 - frames.columns["correct"])
    recalls = []
    for stamp, segment, wrong in zip(*(each[judged].tolist() for each in columns), strict=True):
        window.add(segment, stamp, wrong)
        recalls.append(window.recall)
    return Line(axis.places(trace.run, frames.seconds[judged]), np.array(recalls), trace.colour)


def _recall_by_threshold(traces: list[Trace]) -> Plot:
    steps = np.linspace(0, AUC_RANGE, 201)
    lines = []
    for trace in traces:
        errors = np.sort(trace.frames.columns["adds_m"][trace.frames.having(*JUDGED)])
        recalls = np.searchsorted(errors, steps) / max(len(errors), 1)
        lines.append(Line(steps * 1000, recalls, trace.colour))
    areas = " / ".join(percent(trace.figures["auc"], trace.figures) for trace in traces)
    upright, x_range = traces[0].figures["threshold_m"] * 1000, (0, AUC_RANGE * 1000)
    svg = chart(
        lines, "ADD-S threshold (mm)", "recall", x_range=x_range, is_share=True, upright=upright
    )
    title = "Recall against threshold"
    return Plot(f"{title}, ADD-S AUC {areas}" if len(traces) < 4 else title, svg)
