"""The content of summary.json and drawing.json."""

from collections.abc import Iterable, Sequence

import numpy as np

from ros_adds import __version__
from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.evaluation.findings.dependence import Finding
from ros_adds.evaluation.notices import Notice
from ros_adds.evaluation.rows import Row
from ros_adds.evaluation.totals import Totals
from ros_adds.formats.results.schema import (
    FORMAT_VERSION,
    Drawing,
    Envelope,
    Facts,
    ObjectFigures,
    Shown,
    StoredFinding,
    StoredSettings,
    Summary,
)
from ros_adds.formats.settings_files import with_absolute_paths
from ros_adds.metrics.model import Model
from ros_adds.metrics.table import METRICS
from ros_adds.timing import SECOND

_DRAWN_POINTS = 1200


def envelope(
    config: StoredSettings, damage: Sequence[str] = (), notices: Iterable[Notice] = ()
) -> Envelope:
    return {
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "config": config,
        "complete": not damage,
        "damage": list(damage),
        "notices": [
            {"code": n.code, "level": n.level.value, "subject": n.subject, "text": n.text}
            for n in notices
        ],
    }


def facts(model: Model, metric: str, thresholds: dict[str, float]) -> Facts:
    return {
        "diameter_m": model.diameter,
        "threshold_m": thresholds["adds"],
        "points": len(model.points),
        "metric": metric,
        "thresholds": thresholds,
        "findings": [],
    }


def stored_findings(findings: Iterable[Finding]) -> list[StoredFinding]:
    return [{"condition": each.condition, "text": each.text} for each in findings]


def summarise(evaluator: Evaluator, damage: Sequence[str], notices: Iterable[Notice]) -> Summary:
    objects: dict[str, ObjectFigures] = {}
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
    overall = Totals.pooled(list(evaluator.totals.values())).figures(evaluator.config.metrics)
    return {
        **envelope(with_absolute_paths(evaluator.config.in_force()), damage, notices),
        "overall": overall,
        "objects": {name: objects[name] for name in evaluator.targets},
    }


def drawn_points(model: Model) -> list[list[float]]:
    count = len(model.points)
    chosen = np.random.default_rng(0).choice(count, min(count, _DRAWN_POINTS), replace=False)
    return list(model.points[chosen].round(5).tolist())


def drawing(model: Model, totals: Totals) -> Drawing:
    """What the report needs to draw the worst and the median frame without the model's file."""

    def shown(row: Row | None) -> Shown | None:
        if row is None:
            return None
        return {
            "stamp_ns": row.stamp,
            "segment": row.segment,
            **row.errors,
            "truth": row.truth,
            "estimate": row.estimate,
        }

    worst, median = shown(totals.worst), shown(totals.typical())
    return {"points": drawn_points(model), "worst": worst, "median": median}


def drawings(evaluator: Evaluator) -> dict[str, Drawing]:
    return {name: drawing(t.model, evaluator.totals[name]) for name, t in evaluator.targets.items()}
