"""The content of summary.json and drawing.json, and the summary in words."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ros_adds import __version__
from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.evaluation.notices import Notice
from ros_adds.evaluation.rows import Row
from ros_adds.evaluation.totals import FLIP_DEGREES, Totals
from ros_adds.formats.settings_files import with_absolute_paths
from ros_adds.metrics.model import Model
from ros_adds.metrics.table import METRICS
from ros_adds.timing import SECOND

FORMAT_VERSION = 2
Json = dict[str, Any]
_DRAWN_POINTS = 1200


def envelope(config: Json, damage: Sequence[str] = (), notices: Iterable[Notice] = ()) -> Json:
    return {
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "config": config,
        "complete": not damage,
        "damage": list(damage),
        "notices": [{**notice._asdict(), "level": notice.level.value} for notice in notices],
    }


def facts(model: Model, metric: str, thresholds: dict[str, float]) -> Json:
    return {
        "diameter_m": model.diameter,
        "threshold_m": thresholds["adds"],
        "points": len(model.points),
        "metric": metric,
        "thresholds": thresholds,
        "findings": [],
    }


def summarise(evaluator: Evaluator, damage: Sequence[str], notices: Iterable[Notice]) -> Json:
    objects = {}
    for aligner in evaluator.aligners:
        rate = aligner.status().rate
        silence = None if rate.initial_silence is None else rate.initial_silence / SECOND
        for target in aligner.targets:
            metrics = target.settings.metrics
            thresholds = {
                metric: target.thresholds[METRICS[metric].column] for metric in (*metrics, "adds")
            }
            objects[target.name] = {
                **facts(target.model, metrics[0], thresholds),
                "initial_silence_s": silence,
                "rate_hz": rate.hertz,
                "rate_from": rate.origin,
                **evaluator.totals[target.name].figures(metrics),
            }
    return {
        **envelope(with_absolute_paths(evaluator.config.in_force()), damage, notices),
        "overall": Totals.pooled(list(evaluator.totals.values())).figures(evaluator.config.metrics),
        "objects": {name: objects[name] for name in evaluator.targets},
    }


def drawn_points(model: Model) -> list[list[float]]:
    count = len(model.points)
    chosen = np.random.default_rng(0).choice(count, min(count, _DRAWN_POINTS), replace=False)
    return list(model.points[chosen].round(5).tolist())


def drawing(model: Model, totals: Totals) -> Json:
    """What the report needs to draw the worst and the median frame without the model's file."""

    def shown(row: Row | None) -> Json | None:
        if row is None:
            return None
        return {
            "stamp_ns": row.stamp,
            "segment": row.segment,
            **row.errors,
            "truth": row.truth,
            "estimate": row.estimate,
        }

    frames = {"worst": shown(totals.worst), "median": shown(totals.typical())}
    return {"points": drawn_points(model), **frames}


def drawings(evaluator: Evaluator) -> Json:
    return {name: drawing(t.model, evaluator.totals[name]) for name, t in evaluator.targets.items()}


def share(value: float | None) -> str:
    return "none" if value is None else f"{value:.4f}"


def millimetres(metres: float | None) -> str:
    return "none" if metres is None else f"{metres * 1000:.1f} mm"


def metric_names(metrics: Iterable[str]) -> str:
    return " or ".join(sorted({METRICS[metric].label.title for metric in metrics}))


def _counting(part: Json) -> str:
    if not part.get("rate_hz"):
        return ""
    origin = "as given" if part["rate_from"] == "given" else "going by the stamps"
    return f"; missed frames were counted at {part['rate_hz']:.4g} Hz, {origin}"


def in_words(summary: Json) -> list[str]:
    """The summary as lines for a terminal or a log."""
    parts = dict(summary["objects"])
    if len(parts) > 1:
        parts["all objects"] = summary["overall"]
    lines = []
    for name, part in parts.items():
        adds = part["adds_m"]
        metrics = {
            each["metric"] for each in ([part] if "metric" in part else summary["objects"].values())
        }
        lines += [f"{name}: {each['text']}" for each in part.get("findings", [])]
        lines += [
            f"{name}: recall {share(part['recall'])} ({part['correct']} correct of "
            f"{part['scored']} scored and {part['missed']} missed) by {metric_names(metrics)}, "
            f"AUC {share(part['auc'])} of ADD-S, coverage {share(part['coverage'])}",
            *[
                f"  at 95%, recall lies between {low:.2f} and {high:.2f}"
                for low, high in filter(None, [part["recall_interval"]])
            ],
            f"  precision {share(part['precision'])} of the scored frames{_counting(part)}",
            f"  ADD-S mean {millimetres(adds['mean'])}, median {millimetres(adds['median'])}, "
            f"p95 {millimetres(adds['p95'])}, max {millimetres(adds['max'])}"
            + (f"; threshold {millimetres(part['threshold_m'])}" if "threshold_m" in part else ""),
            f"  recall at 2 cm of ADD-S {share(part['recall_2cm'])}, at 5 cm and 5° "
            f"{share(part['recall_5cm_5deg'])}",
        ]
        for title, by_metric in (("recall", part["recalls"]), ("AUC", part["aucs"])):
            if len(by_metric) > 1:
                listed = ", ".join(f"{m} {share(value)}" for m, value in by_metric.items())
                lines.append(f"  {title} by metric: {listed}")
        if part["hidden_flips"]:
            lines.append(
                f"  hidden flips: {part['hidden_flips']} (frames that pass ADD-S yet are turned "
                f"wrongly by over {FLIP_DEGREES:.0f}°)"
            )
        if left_out := [f"{count} {status}" for status, count in part["skipped"].items() if count]:
            lines.append(f"  left out: {', '.join(left_out)}")
        if (part.get("initial_silence_s") or 0) >= 1:
            lines.append(f"  the first estimate came {part['initial_silence_s']:.1f} s late")
    return lines
