"""From a recording to a result folder."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from ros_adds.errors import InputError
from ros_adds.evaluation.diagnosis import diagnose, diagnose_errors
from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.evaluation.findings.patterns import findings
from ros_adds.evaluation.notices import Level, Notice
from ros_adds.evaluation.rows import Row
from ros_adds.evaluation.totals import Episode
from ros_adds.formats.meshes.models import Model, load_models, notes_of
from ros_adds.formats.results.columns import Columns
from ros_adds.formats.results.folder import ResultFolder
from ros_adds.formats.results.frames import FrameTable
from ros_adds.formats.results.schema import Summary
from ros_adds.formats.results.summary import drawings, envelope, stored_findings, summarise
from ros_adds.report import write_report
from ros_adds.report.overlay import MOST_PICTURES, Sighting
from ros_adds.settings.config import Config
from ros_adds.workflows.pictures import LostRows, Wanted, overlays
from ros_adds.workflows.replay.judging import Judging
from ros_adds.workflows.replay.parts import open_bags, plan_recording
from ros_adds.workflows.replay.recording import Progress, Recording

_HOLDS_PICTURES = (
    "report.html and drawing.json hold pictures from the camera. "
    'To leave them out, set `image` to "".'
)


class Evaluation(NamedTuple):
    summary: Summary
    table: FrameTable
    notes: list[str]  # about the models and the pictures


def evaluate(
    bags: Sequence[Path],
    config: Config,
    out: Path,
    span: tuple[float, float],
    jobs: int | None,
    progress: Progress,
    *,
    with_page: bool = True,
    loaded_models: dict[object, Model] | None = None,
) -> Evaluation:
    models = load_models(config, loaded_models)
    columns = Columns(config.metrics)
    with ExitStack() as opened:
        results = opened.enter_context(ResultFolder(out, columns))
        read = opened.enter_context(open_bags(bags))
        plan = plan_recording(config, read)
        recording = opened.enter_context(Recording(read, plan, progress))
        judging = Judging(recording, plan, models, span)
        evaluator = judging.evaluator
        lost = {name: LostRows(totals.losses) for name, totals in evaluator.totals.items()}
        for rows in filter(None, judging.rows(jobs)):
            results.table.add(columns.cells(rows))
            for row in (row for row in rows if not row.correct and row.frame.sight.camera):
                lost[row.frame.name].add(row)
        notices = [*recording.notices(), *diagnose(evaluator, recording.status())]
        notices += diagnose_errors(evaluator)
        summary = summarise(evaluator, recording.damage, notices, recording.locate)
        drawn, unpictured = drawings(evaluator), list[Notice]()
        wanted = list(_to_picture(evaluator, summary["overall"]["episodes"], lost))
        for name, picture in overlays(read, wanted[:MOST_PICTURES], unpictured):
            drawn[name].setdefault("pictures", []).append(picture)
        # Reading the pictures may have come upon damage.
        summary = {**summary, **envelope(summary["config"], recording.damage, notices + unpictured)}
        summary["inputs"] = [str(bag.absolute()) for bag in bags]
        summary["origins_ns"] = recording.origins()
        summary["bags"] = [{"path": path, "origins_ns": own} for path, own in recording.bags()]
        summary["span_s"] = [limit if abs(limit) < 1e10 else None for limit in span]
        _require_verdict(summary)
        for name, own in summary["objects"].items():
            if history := results.table.frames_of(name).history():
                own["findings"] = stored_findings(findings(history, own["threshold_m"]))
        progress("Drawing the report", None)
        results.finish(summary, drawn, write_report if with_page else lambda *_: None)
    notes = notes_of(models.values())
    if with_page and any("pictures" in each for each in drawn.values()):
        notes.append(_HOLDS_PICTURES)
    return Evaluation(summary, results.table, notes)


def _to_picture(
    evaluator: Evaluator, episodes: Sequence[Episode], lost: Mapping[str, LostRows]
) -> Iterator[Wanted]:
    """The most telling first. Only in the first segment does a stamp tell which one is meant."""
    rows: list[tuple[str, Row | None, int | None]] = [
        ("The frame", lost[e["object"]].by_loss().get((e["segment"], e["stamp_ns"])), e["stamp_ns"])
        for e in episodes
    ]
    rows += [("The worst frame", totals.worst, None) for totals in evaluator.totals.values()]
    rows += [("The median frame", totals.typical(), None) for totals in evaluator.totals.values()]
    for title, row, loss in rows:
        if row and (view := row.frame.sight.camera) and not row.frame.segment:
            target = evaluator.targets[row.frame.name]
            topics = target.camera.topics(row.frame.sight.frame_id) if target.camera else []
            for topic in topics[:1]:
                sighting = Sighting(row, target.model, view)
                yield Wanted(title, sighting, target.settings.image, topic, loss)


def _require_verdict(summary: Summary) -> None:
    """Misses alone are a verdict, unless a mistake in the set-up explains them."""
    overall = summary["overall"]
    coarse, units = (
        [n["text"] for n in summary["notices"] if n["code"] == code]
        for code in ("coarse_stamps", "units")
    )
    if coarse or len(units) == len(summary["objects"]):  # then no score means anything
        raise InputError(" ".join(coarse + units))
    errors = [notice["text"] for notice in summary["notices"] if notice["level"] == Level.ERROR]
    if overall["scored"] or (overall["missed"] and not errors):
        return
    counts = ", ".join(f"{count} {status}" for status, count in overall["skipped"].items() if count)
    causes = errors or [
        f"The estimates were left out ({counts}). Check that the ground truth is valid at their "
        "stamps, `time_offset` and `max_gap`."
        if counts
        else "There are no estimates. Check `estimate`, --start and --end.",
        *(notice["text"] for notice in summary["notices"]),
    ]
    raise InputError(" ".join(["No frame could be judged.", *causes, *summary["damage"]]))
