"""What a study keeps of a run: its sums in memory, and its frames in a scratch file."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, NamedTuple

import numpy as np

from ros_adds.evaluation.comparison import Summed
from ros_adds.evaluation.findings.history import History, Series
from ros_adds.evaluation.losses import Moment, Tally
from ros_adds.evaluation.readings import scales
from ros_adds.evaluation.rows import JUDGED, Status
from ros_adds.formats.results.reading import Run
from ros_adds.formats.results.schema import ObjectFigures
from ros_adds.geometry.matrices import Floats
from ros_adds.metrics.table import METRICS
from ros_adds.report.study_methods import rule_of
from ros_adds.timing import SECOND

Kind = tuple[str, str]  # such as ("recall", ""), ("aucs", "add") or ("label", "carry")


class Shelf:
    """Arrays in a file, so that memory does not grow with the runs."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def put(self, rows: list[Floats]) -> Callable[[int], Floats]:
        """The rows are equally long. Gives the function that fetches one."""
        start = self._file.seek(0, os.SEEK_END)
        for row in rows:
            self._file.write(np.asarray(row, float).tobytes())
        return partial(self._get, start, 8 * len(rows[0]))

    def _get(self, start: int, size: int, row: int) -> Floats:
        self._file.seek(start + row * size)
        return np.frombuffer(self._file.read(size))


class Digest(NamedTuple):
    """One object in one run."""

    figures: ObjectFigures
    cells: dict[Kind, Summed]
    criterion: dict[str, object]
    circumstances: dict[str, object]  # may differ for a good reason, but change the figures
    labels_from: object
    rule: str  # how it was scored, in words
    held_s: float
    label_names: list[str]
    column_names: tuple[str, ...]
    fetch: Callable[[int], Floats]

    def column(self, name: str) -> Floats:
        """Of the judged frames."""
        if name in self.column_names:
            return self.fetch(self.column_names.index(name))
        return np.full_like(self.fetch(0), np.nan)


def digests(run: Run, shelf: Shelf) -> dict[str, Digest]:
    return {name: _digest(run, name, shelf) for name in run.frames}


def _digest(run: Run, name: str, shelf: Shelf) -> Digest:
    frames, settings = run.frames[name], run.settings(name)
    figures, judged = run.summary["objects"][name], frames.having(*JUDGED)
    columns = {key: values[judged] for key, values in frames.columns.items()}
    columns["stamp_ns"] = frames.stamps[judged].astype(float)
    cells = {
        kind: Summed(
            len(each.times),
            float(each.values.sum()),
            each.scales,
            partial(_fetched, shelf.put([each.times, each.values])),
        )
        for kind, each in (*_series(run, name), *_groups(run, name, frames.history()))
        if len(each.times)
    }
    return Digest(
        figures,
        cells,
        run.criterion(name),
        {"start and end": run.summary["span_s"], "tolerance": run.grasp_rule(name)}
        | {key: settings[key] for key in ("expected_rate", "symmetry")},
        settings.get("labels"),
        rule_of(settings, figures),
        _held(run, name),
        list(frames.label_names),
        tuple(columns),
        shelf.put(list(columns.values())),
    )


def _fetched(fetch: Callable[[int], Floats]) -> tuple[Floats, Floats]:
    return fetch(0), fetch(1)


def _series(run: Run, name: str) -> Iterator[tuple[Kind, Series]]:
    """ADD(-S) is ADD-S for an object that has a `symmetry`, and ADD for any other."""
    thresholds = run.summary["objects"][name]["thresholds"]
    yield ("recall", ""), run.outcomes(name)
    yield ("graspable", ""), run.graspable(name)
    yield ("auc", ""), run.series(name, "adds_m")
    metrics = {metric: metric for metric in thresholds}
    if (mixed := "adds" if run.settings(name)["symmetry"] else "add") in thresholds:
        metrics["add(-s)"] = mixed
    for title, metric in metrics.items():
        column = METRICS[metric].column
        yield ("recalls", title), run.series(name, column, thresholds[metric])
        if column.endswith("_m"):
            yield ("aucs", title), run.series(name, column)


def _groups(run: Run, name: str, history: History | None) -> Iterator[tuple[Kind, Series]]:
    """The frames on which the readings of the stamps differ might all lie in one group."""
    if history is None:
        return
    frames, whole = run.frames[name], run.outcomes(name)
    is_missed = frames.having(Status.MISSED)[frames.having(*JUDGED)]
    low, high = scales(run.summary["objects"][name])
    more, fewer = len(whole.times) * (1 / low - 1), len(whole.times) * (1 - 1 / high)
    kinds = [("motion", "resting"), ("motion", "moving")]
    for kind in kinds + [("label", label) for label in history.label_names]:
        if count := int((own := history.group(*kind)).sum()):
            least = max(count - min(fewer, int(is_missed[own].sum())), 1)
            ends = count / (count + more), count / least
            yield kind, Series(whole.times[own], whole.values[own], ends)


def _held(run: Run, name: str) -> float:
    """The seconds spent correct, which a summary without a loss does not tell."""
    figures, frames = run.summary["objects"][name], run.frames[name]
    if figures["losses"] and figures["time_between_losses_s"] is not None:
        return figures["losses"] * figures["time_between_losses_s"]
    judged, tally, offset = frames.having(*JUDGED), Tally(), run.clock_offset(name)
    step = round(SECOND / rate) if (rate := figures.get("rate_hz")) else 0
    starts = [each for bag in run.summary.get("bags", []) for each in bag["origins_ns"]]
    rows = (frames.columns["segment"], frames.stamps, frames.columns["correct"])
    for segment, stamp, correct in sorted(zip(*(r[judged].tolist() for r in rows), strict=True)):
        time = offset.to_truth(stamp)
        take = int(segment) * (len(starts) + 1) + sum(start <= time for start in starts)
        tally.add([Moment(time, stamp, correct == 1, take, step)])
    return tally.held / SECOND
