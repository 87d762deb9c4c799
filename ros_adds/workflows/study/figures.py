"""The content of study.json, from the runs' result folders."""

from collections.abc import Callable, Iterator, Mapping, Set
from itertools import combinations, starmap
from statistics import median

import numpy as np

from ros_adds.evaluation.comparison import Cells, differences, differing, figure, is_clear
from ros_adds.evaluation.findings.history import History, Series
from ros_adds.evaluation.findings.patterns import findings
from ros_adds.formats.results.reading import Run
from ros_adds.formats.results.schema import (
    Comparison,
    Interval,
    Method,
    MethodFigures,
    MethodOnObject,
    MethodPair,
    NotCompared,
    StudyFigures,
)
from ros_adds.formats.results.summary import stored_findings
from ros_adds.metrics.table import METRICS

Runs = Mapping[str, Run]  # of one method, by recording
_HEADLINES = ("recall", "auc", "graspable")


def study_figures(methods: Mapping[str, Runs]) -> StudyFigures:
    cells = {method: _cells(runs) for method, runs in methods.items()}
    comparisons: list[Comparison] = []
    refusals: list[NotCompared] = []
    for a, b in combinations(methods, 2):
        for name in [*dict.fromkeys(name for _, name in cells[a]["recall"]), None]:
            own, others = (_of_object(cells[method]["recall"], name) for method in (a, b))
            shared = [key for key in own if key in others]
            pair: MethodPair = {"a": a, "b": b, "object": name}
            if unlike := _differences(methods[a], methods[b], shared, Run.criterion):
                refusals.append({**pair, "differences": unlike})
                continue
            left_out = _in_words(own.keys() ^ others.keys(), with_objects=name is None)
            circumstances = _differences(methods[a], methods[b], shared, _circumstances)
            comparisons += [
                {
                    **pair,
                    "figure": kind,
                    "difference": found[0].value,
                    "low": found[0].low,
                    "high": found[0].high,
                    "clear": is_clear(found),
                    "depends_on_reading": is_clear(found[:1]) and not is_clear(found),
                    "left_out": left_out,
                    "differences": circumstances,
                }
                for kind in _HEADLINES
                if (found := differences(*(_of_object(cells[m][kind], name) for m in (a, b))))
            ]
    everything = {key for own in cells.values() for key in own["recall"]}
    figures = {m: _of_method(methods[m], own, everything) for m, own in cells.items()}
    return {"methods": figures, "comparisons": comparisons, "not_compared": refusals}


def _differences(
    a: Runs, b: Runs, shared: list[tuple[str, str]], facts: Callable[[Run, str], dict[str, object]]
) -> list[str]:
    pairs = ((facts(a[recording], name), facts(b[recording], name)) for recording, name in shared)
    return next(filter(None, starmap(differing, pairs)), [])


def _circumstances(run: Run, name: str) -> dict[str, object]:
    """These may differ for a good reason, but they change the figures."""
    settings = run.settings(name)
    return {"start and end": run.summary["span_s"], "tolerance": run.grasp_rule(name)} | {
        key: settings[key] for key in ("expected_rate", "symmetry")
    }


def _in_words(cells: Set[tuple[str, str]], *, with_objects: bool) -> list[str]:
    return sorted(
        f"{name} in {recording}" if with_objects else recording for recording, name in cells
    )


def _cells(runs: Runs) -> dict[str, dict[tuple[str, str], Series]]:
    cells: dict[str, dict[tuple[str, str], Series]] = {kind: {} for kind in _HEADLINES}
    for recording, run in runs.items():
        for name in run.frames:
            for kind, series in _series(run, name):
                if len(series.times):
                    cells.setdefault(kind, {})[recording, name] = series
    return cells


def _series(run: Run, name: str) -> Iterator[tuple[str, Series]]:
    """ADD(-S) is ADD-S for an object that has a `symmetry`, and ADD for any other."""
    thresholds = run.summary["objects"][name]["thresholds"]
    yield "recall", run.outcomes(name)
    yield "graspable", run.graspable(name)
    yield "auc", run.series(name, "adds_m")
    metrics = {metric: metric for metric in thresholds}
    metrics["add(-s)"] = "adds" if run.settings(name)["symmetry"] else "add"
    for title, metric in metrics.items():
        yield (
            f"recalls {title}",
            run.series(name, column := METRICS[metric].column, thresholds[metric]),
        )
        if column.endswith("_m"):
            yield f"aucs {title}", run.series(name, column)


def _of_object(cells: Cells, name: str | None) -> Cells:
    return {key: series for key, series in cells.items() if name in (None, key[1])}


def _of_method(runs: Runs, cells: Mapping[str, Cells], everything: Set[tuple[str, str]]) -> Method:
    """`everything` holds each recording and object that any method has."""

    def figures(name: str | None) -> MethodFigures:
        lacking = {key for key in everything - cells["recall"].keys() if name in (None, key[1])}
        intervals = {
            kind: _interval(own) for kind in cells if (own := _of_object(cells[kind], name))
        }
        found: MethodFigures = {
            "recalls": _by_metric(intervals, "recalls "),
            "aucs": _by_metric(intervals, "aucs "),
            "lacks": _in_words(lacking, with_objects=not name),
        }
        if intervals:
            found["recall"], found["auc"] = intervals["recall"], intervals["auc"]
            found["graspable"] = intervals["graspable"]
        return found

    objects: dict[str, MethodOnObject] = {}
    for name in dict.fromkeys(name for _, name in cells["recall"]):
        own = {key[0]: each for key, each in _of_object(cells["recall"], name).items()}
        parts = [runs[recording].summary["objects"][name] for recording in own]
        history = _pooled([runs[recording] for recording in own], name)
        objects[name] = {
            "frames": sum(len(each.times) for each in own.values()),
            "correct": sum(part["correct"] for part in parts),
            "metric": parts[0]["metric"],
            **figures(name),
            "rate_hz": _median([part["rate_hz"] for part in parts]),
            "latency_s": _median([part["latency_s"]["median"] for part in parts]),
            "recordings": {recording: float(each.values.mean()) for recording, each in own.items()},
            "findings": stored_findings(findings(history, parts[0]["threshold_m"])),
        }
    return {"objects": objects, "mean": figures(None)}


def _interval(cells: Cells) -> Interval:
    value, low, high = figure(cells)
    return {"value": value, "low": low, "high": high}


def _by_metric(intervals: Mapping[str, Interval], prefix: str) -> dict[str, Interval]:
    return {k.removeprefix(prefix): each for k, each in intervals.items() if k.startswith(prefix)}


def _pooled(runs: list[Run], name: str) -> History:
    """Each recording has one vote."""
    histories = [history for run in runs if (history := run.frames[name].history())]
    if len(histories) == 1:
        return histories[0]
    columns = [c for c in histories[0].columns if all(c in each.columns for each in histories)]
    pooled = History({c: np.concatenate([each[c] for each in histories]) for c in columns})
    pooled.stretch = np.arange(len(histories)).repeat([len(each.correct) for each in histories])
    return pooled


def _median(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return median(known) if known else None
