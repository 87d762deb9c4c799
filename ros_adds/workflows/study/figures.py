"""The figures of study.json, from what was kept of the runs."""

from collections.abc import Iterable, Mapping, Set
from statistics import median

import numpy as np

from ros_adds.evaluation.comparison import figure
from ros_adds.evaluation.findings.groups import failing_labels
from ros_adds.evaluation.findings.patterns import findings
from ros_adds.evaluation.losses import EPISODES
from ros_adds.formats.results.schema import (
    GroupFigures,
    Interval,
    Method,
    MethodFigures,
    MethodOnObject,
    StudyEpisode,
    StudyFigures,
)
from ros_adds.formats.results.summary import stored_findings
from ros_adds.geometry.matrices import Floats
from ros_adds.metrics.table import AUC_RANGE
from ros_adds.report.study_methods import methods_paragraph
from ros_adds.workflows.study.comparisons import (
    Parts,
    cells_in_words,
    cells_of,
    comparisons,
    groups_in,
    of_object,
)
from ros_adds.workflows.study.digest import Digest, Kind
from ros_adds.workflows.study.pooling import pooled

_CURVE_STEPS = np.linspace(0, AUC_RANGE, 101)


def study_figures(runs: Mapping[str, Mapping[str, Mapping[str, Digest]]]) -> StudyFigures:
    """`runs` is by method, recording and object."""
    methods = {
        method: {
            (recording, name): part
            for recording, run in own.items()
            for name, part in run.items()
            if part.cells
        }
        for method, own in runs.items()
    }
    everything = {key for own in methods.values() for key in own}
    figures = {method: _of_method(own, everything) for method, own in methods.items()}
    episodes: list[StudyEpisode] = [
        {"method": method, "recording": recording, **episode}
        for method, own in methods.items()
        for (recording, _), part in own.items()
        for episode in part.figures["episodes"]
    ]
    rules = {(m, *key): part.rule for m, own in methods.items() for key, part in own.items()}
    return {
        "methods": figures,
        **comparisons(methods),
        "episodes": sorted(episodes, key=lambda each: -each["duration_s"])[:EPISODES],
        "methods_paragraph": methods_paragraph(figures, rules),
    }


def _of_method(parts: Parts, everything: Set[tuple[str, str]]) -> Method:
    """`everything` holds each recording and object that any method has."""
    lacking = everything - parts.keys()
    objects = {
        name: _on_object(of_object(parts, name), [key for key in lacking if key[1] == name])
        for name in dict.fromkeys(name for _, name in parts)
    }
    mean = _figures(parts, cells_in_words(lacking, with_objects=True), set())
    for by in ("by_motion", "by_label"):
        for name, group in mean[by].items():
            group["fails"] = all(name in o[by] and o[by][name]["fails"] for o in objects.values())
    return {"objects": objects, "mean": mean}


def _on_object(parts: Parts, lacking: list[tuple[str, str]]) -> MethodOnObject:
    own = [part.figures for part in parts.values()]
    history = pooled(list(parts.values()))
    found = findings(history, own[0]["threshold_m"])
    failing = {("label", name) for _, name in failing_labels(history)}
    failing |= {("motion", "moving") for each in found if each.condition == "motion"}
    # Results of an older format know no losses.
    counts = [each["losses"] for each in own if each["losses"] is not None]
    losses = sum(counts) if len(counts) == len(own) else None
    adds = np.sort(history["adds_m"])
    return {
        "frames": len(adds),
        "correct": sum(each["correct"] for each in own),
        "missed": sum(each["missed"] for each in own),
        "metric": own[0]["metric"],
        "thresholds": sorted({float(f"{o['thresholds'][o['metric']]:.6g}") for o in own}),
        **_figures(parts, cells_in_words(lacking, with_objects=False), failing),
        "hidden_flips": sum(each["hidden_flips"] for each in own),
        "least_coverage": min(each["coverage"] or 0 for each in own),
        "medians": {
            column: _median_error(history[column])
            for column in ("adds_m", "translation_m", "rotation_deg")
        },
        "losses": losses,
        "time_between_losses_s": sum(p.held_s for p in parts.values()) / losses if losses else None,
        "recovery_s": _median(each["recovery_s"] for each in own),
        "rate_hz": _median(each["rate_hz"] for each in own),
        "latency_s": _median(each["latency_s"]["median"] for each in own),
        "recordings": {
            recording: part.cells["recall", ""].total / part.cells["recall", ""].frames
            for (recording, _), part in parts.items()
        },
        "curve": (np.searchsorted(adds, _CURVE_STEPS) / len(adds)).round(5).tolist(),
        "findings": stored_findings(found),
    }


def _figures(parts: Parts, lacks: list[str], failing: Set[Kind]) -> MethodFigures:
    kinds = dict.fromkeys(kind for part in parts.values() for kind in part.cells)
    groups: dict[Kind, GroupFigures] = {
        kind: {
            "frames": sum(p.cells[kind].frames for p in parts.values() if kind in p.cells),
            "recall": _interval(parts, kind),
            "fails": kind in failing,
        }
        for kind in groups_in(parts)
    }
    found: MethodFigures = {
        "recalls": {kind[1]: _interval(parts, kind) for kind in kinds if kind[0] == "recalls"},
        "aucs": {kind[1]: _interval(parts, kind) for kind in kinds if kind[0] == "aucs"},
        "by_motion": {name: each for (by, name), each in groups.items() if by == "motion"},
        "by_label": {name: each for (by, name), each in groups.items() if by == "label"},
        "lacks": lacks,
    }
    if parts:
        found["recall"] = _interval(parts, ("recall", ""))
        found["auc"] = _interval(parts, ("auc", ""))
        found["graspable"] = _interval(parts, ("graspable", ""))
    return found


def _interval(parts: Parts, kind: Kind) -> Interval:
    value, low, high = figure(cells_of(parts, kind))
    return {"value": value, "low": low, "high": high}


def _median_error(errors: Floats) -> float | None:
    known = errors[~np.isnan(errors)]
    return float(np.median(known)) if len(known) else None


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return median(known) if known else None
