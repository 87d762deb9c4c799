"""One timeline for all objects: what became of each frame, the losses, and the labels."""

from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np

from ros_adds.evaluation.losses import Moment, Tally
from ros_adds.evaluation.rows import JUDGED, Status
from ros_adds.formats.results.reading import Run
from ros_adds.geometry.matrices import Floats
from ros_adds.report.plots import Trace
from ros_adds.report.time_axis import TimeAxis
from ros_adds.timing import SECOND

_LABEL_COLOURS = (
    "#e4e7eb",
    "#bfdcf5",
    "#f7dd9b",
    "#d8c4ee",
    "#bde5cb",
    "#f6c9df",
    "#a9e0e6",
    "#dccbb8",
    "#dfe8a0",
    "#b9bff0",
)
_HEIGHT = 20  # of a strip, in its own units


class Span(NamedTuple):
    left: float  # per cent of the axis
    width: float
    text: str = ""


class Strip(NamedTuple):
    """Paths, to be laid over one another. A column's height is its share of such frames."""

    trace: Trace
    judged: str
    failed: str
    missed: str
    losses: str
    episodes: list[Span]  # with their numbers in the list of the longest


class Timeline:
    def __init__(self, traces: Sequence[Trace], axis: TimeAxis) -> None:
        timed = [trace for trace in traces if trace.run.is_timed]
        self._axis, self.columns = axis, min(1000, max(100, 20_000 // max(len(timed), 1)))
        self._edges = np.linspace(*axis.range, self.columns + 1)
        self.strips = [self._strip(trace) for trace in timed]
        self.bags = [self._span(p.low + p.shift, p.high + p.shift, p.title) for p in axis.panels]
        self.ticks = [self._span(x, x, text) for x, text in axis.ticks(10).items()]
        labels = {run.label: self._labels(run) for run in dict.fromkeys(t.run for t in timed)}
        if len({tuple(spans) for spans in labels.values()}) == 1:
            labels = {"": next(iter(labels.values()))}
        self.labels = {run: spans for run, spans in labels.items() if spans}
        names = dict.fromkeys(span.text for spans in labels.values() for span in spans)
        self.colours = {n: _LABEL_COLOURS[k % len(_LABEL_COLOURS)] for k, n in enumerate(names)}

    def _span(self, start: float, end: float, text: str = "") -> Span:
        low, high = self._axis.range
        left, width = (round(100 * float(x) / (high - low), 2) for x in (start - low, end - start))
        return Span(left, width, text)

    def _strip(self, trace: Trace) -> Strip:
        frames, run = trace.frames, trace.run
        known = np.flatnonzero(frames.having(*JUDGED) & np.isfinite(frames.seconds))
        known = known[np.argsort(frames.seconds[known], kind="stable")]
        x = self._axis.places(run, frames.seconds[known])
        flags = (frames.columns["correct"] == 0, frames.having(Status.MISSED))
        judged, failed, missed = self._times(x, *(flag[known] for flag in flags))
        scale = self.columns / 100
        spans = {stamp: self._span(a, b) for stamp, a, b in losses(trace, self._axis)}
        episodes = [
            spans[key]._replace(text=str(number))
            for number, each in enumerate(run.summary["overall"]["episodes"], 1)
            if each["object"] == trace.name
            and (key := (each["segment"], each["stamp_ns"])) in spans
        ]
        bars = dict.fromkeys(
            f"M{s.left * scale:.0f} 0h{max(s.width * scale, 1):.0f}" for s in spans.values()
        )
        paths = (_path(each / np.maximum(judged, 1e-12)) for each in (judged, failed, missed))
        return Strip(trace, next(paths), next(paths), next(paths), "".join(bars), episodes)

    def _times(self, x: Floats, *flags: np.ndarray) -> list[Floats]:
        """In each column, the time that all frames stand for, and those with each flag."""
        if not len(x):
            return [np.zeros(self.columns)] * (1 + len(flags))
        lengths = _lengths(x)
        corners = np.column_stack([x, x + lengths]).ravel()
        sums = (np.cumsum(lengths * flag).repeat(2) for flag in (np.ones(len(x)), *flags))
        return [np.diff(np.interp(self._edges, corners, np.append(0, s[:-1]))) for s in sums]

    def _labels(self, run: Run) -> list[Span]:
        having = [frames for frames in run.frames.values() if any(frames.label_names)]
        if not having:
            return []
        seconds, first = np.unique(np.concatenate([f.seconds for f in having]), return_index=True)
        codes = np.concatenate([f.columns["label"] for f in having])[first][np.isfinite(seconds)]
        x = self._axis.places(run, seconds[np.isfinite(seconds)])
        if not len(x):
            return []
        middles = (self._edges[:-1] + self._edges[1:]) / 2
        at = (np.searchsorted(x, middles, "right") - 1).clip(0)
        # Objects' frames may lie microseconds apart, so their step says little here.
        reach = max(
            _lengths(np.sort(f.seconds[np.isfinite(f.seconds)])).max(initial=0) for f in having
        )
        shown = np.where((x[at] <= middles) & (middles <= x[at] + reach), codes[at], -1).astype(int)
        starts = np.flatnonzero(np.diff(shown, prepend=-2)).tolist()
        names = having[0].label_names
        return [
            self._span(self._edges[a], self._edges[b], names[shown[a]])
            for a, b in zip(starts, [*starts[1:], self.columns], strict=True)
            if shown[a] >= 0 and names[shown[a]]
        ]


def losses(trace: Trace, axis: TimeAxis) -> Iterator[tuple[tuple[int, int], float, float]]:
    """Each by its segment and stamp, with its start and end on the axis."""
    frames = trace.frames
    own = np.flatnonzero(frames.having(*JUDGED) & np.isfinite(frames.seconds))
    own = own[np.lexsort((frames.seconds[own], frames.columns["segment"][own]))]
    seconds, segments = frames.seconds[own], frames.columns["segment"][own].astype(int)
    takes = axis.take_of(trace.run, seconds) + len(axis.panels) * segments
    times = np.rint(seconds * SECOND).astype(np.int64)
    is_correct = frames.columns["correct"][own] == 1
    # Only the frames on either side of a change bear on a loss.
    changes = np.diff(2 * takes + is_correct, prepend=-1, append=-1) != 0
    rows = np.flatnonzero(changes[:-1] | changes[1:])
    columns = (times[rows], rows, is_correct[rows], takes[rows])
    moments = zip(
        *(each.tolist() for each in columns), repeat(0)
    )  # the row stands in for the stamp
    tally, places = Tally(), axis.places(trace.run, seconds)
    for duration, _, row in tally.add(map(Moment._make, moments)) + tally.close():
        key = int(segments[row]), int(frames.stamps[own[row]])
        yield key, float(places[row]), float(places[row] + duration / SECOND)


def _lengths(x: Floats) -> Floats:
    """A frame stands until the next, but not across a gap."""
    steps = np.diff(x)
    usual = float(np.median(steps[steps > 0])) if (steps > 0).any() else 0.1
    return np.append(np.where(steps > 2.5 * usual, usual, steps), usual)[: len(x)]


def _path(shares: Floats) -> str:
    """Rounded up, so that a lone failure in a long run still shows."""
    heights = np.ceil(shares * _HEIGHT - 1e-3).astype(int)
    changes = np.flatnonzero(np.diff(heights, prepend=0)).tolist()
    steps = "".join(f"H{k}V{_HEIGHT - heights[k]}" for k in changes)
    return f"M0 {_HEIGHT}{steps}H{len(heights)}V{_HEIGHT}z"
