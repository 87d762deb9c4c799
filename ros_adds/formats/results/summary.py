"""The content of summary.json and drawing.json."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ros_adds import __version__
from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.evaluation.notices import Notice
from ros_adds.evaluation.rows import Row
from ros_adds.evaluation.totals import Totals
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
