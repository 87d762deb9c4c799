"""The content of summary.json and drawing.json."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.evaluation.findings.dependence import Finding
from ros_adds.evaluation.losses import EPISODES, Tally
from ros_adds.evaluation.notices import Notice
from ros_adds.evaluation.rows import Row
from ros_adds.evaluation.totals import Figures, Totals, Unseen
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
from ros_adds.metrics.model import PointModel
from ros_adds.streams.messages import FixedPose
from ros_adds.timing import SECOND, segment_of, stamp_of
from ros_adds.version import __version__

_DRAWN_POINTS = 1200

# From an object and a time, to the bag and the seconds from its start.
Locate = Callable[[str, int], tuple[str | None, float]]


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


def facts(model: PointModel, metric: str, thresholds: dict[str, float]) -> Facts:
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


def summarise(
    evaluator: Evaluator,
    damage: Sequence[str],
    notices: Iterable[Notice],
    locate: Locate | None = None,
) -> Summary:
    objects: dict[str, ObjectFigures] = {}
    unseen = {name: evaluator.unseen(name) for name in evaluator.targets}
    for aligner in evaluator.aligners.values():
        rate = aligner.status().rate
        silence = None if rate.initial_silence is None else rate.initial_silence / SECOND
        for target in aligner.targets:
            metrics = target.settings.metrics
            scorer = evaluator.scorers[target.name]
            thresholds = {name: metric.threshold for name, metric in scorer.metrics.items()}
            objects[target.name] = {
                **facts(target.model, metrics[0], thresholds),
                "initial_silence_s": silence,
                "rate_hz": rate.hertz,
                "rate_from": rate.origin,
                **evaluator.totals[target.name].figures(metrics, unseen[target.name]),
            }
    in_all = Unseen(*map(sum, zip(*unseen.values(), strict=True)))
    overall = Totals.pooled(list(evaluator.totals.values())).figures(
        evaluator.config.metrics, in_all
    )
    tallies = {name: totals.losses.tally() for name, totals in evaluator.totals.items()}
    locate = locate or partial(_since_first_frame, evaluator)
    for name, own in objects.items():
        _add_losses(own, {name: tallies[name]}, locate)
    _add_losses(overall, tallies, locate)
    return {
        **envelope(_settings_in_force(evaluator), damage, notices),
        "overall": overall,
        "objects": {name: objects[name] for name in evaluator.targets},
    }


def _add_losses(figures: Figures, tallies: Mapping[str, Tally], locate: Locate) -> None:
    count = figures["losses"] = sum(each.count for each in tallies.values())
    if count:
        figures["time_between_losses_s"] = sum(t.held for t in tallies.values()) / count / SECOND
    if recoveries := [each for tally in tallies.values() for each in tally.recoveries]:
        figures["recovery_s"] = median(recoveries) / SECOND
    losses = ((loss, name) for name, tally in tallies.items() for loss in tally.longest)
    for loss, name in sorted(losses, reverse=True)[:EPISODES]:
        bag, start = locate(name, loss.time)
        figures["episodes"].append(
            {
                "object": name,
                "bag": bag,
                "start_s": start,
                "duration_s": loss.duration / SECOND,
                "stamp_ns": loss.stamp,
                "segment": segment_of(loss.time),
            }
        )


def _since_first_frame(evaluator: Evaluator, name: str, time: int) -> tuple[None, float]:
    return None, (stamp_of(time) - stamp_of(evaluator.totals[name].losses.first or 0)) / SECOND


def _settings_in_force(evaluator: Evaluator) -> StoredSettings:
    """With absolute paths, so that they mean the same from any folder."""
    settings = with_absolute_paths(evaluator.config.in_force())
    for name, sources in evaluator.plan.sources.items():
        own = settings[name] if evaluator.config.several else settings
        for role, source in sources._asdict().items():
            source = source.file if isinstance(source, FixedPose) else source
            if source and isinstance(source.origin, Path):
                own[role] = str(source._replace(origin=source.origin.absolute()))
    return settings


def drawn_points(model: PointModel) -> list[list[float]]:
    count = len(model.points)
    chosen = np.random.default_rng(0).choice(count, min(count, _DRAWN_POINTS), replace=False)
    return list(model.points[chosen].round(5).tolist())


def drawing(model: PointModel, totals: Totals) -> Drawing:
    """What the report needs to draw the worst and the median frame without the model's file."""

    def shown(row: Row | None) -> Shown | None:
        if row is None:
            return None
        return {
            "stamp_ns": row.frame.stamp,
            "segment": row.frame.segment,
            **row.errors,
            "truth": row.frame.sight.truth,
            "estimate": row.frame.estimate,
        }

    worst, median = shown(totals.worst), shown(totals.typical())
    return {"points": drawn_points(model), "worst": worst, "median": median}


def drawings(evaluator: Evaluator) -> dict[str, Drawing]:
    return {name: drawing(t.model, evaluator.totals[name]) for name, t in evaluator.targets.items()}
