"""From a BOP dataset and result files to a result folder."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import cast

import numpy as np
from PIL import Image

from ros_adds.errors import InputError
from ros_adds.evaluation.bop import BOP_METRICS, ObjectScore, average_recalls
from ros_adds.evaluation.notices import Level, Notice
from ros_adds.evaluation.rows import Row, Status
from ros_adds.evaluation.totals import Figures, Totals
from ros_adds.formats.bop.dataset import Dataset
from ros_adds.formats.bop.estimates import Key, read_estimates
from ros_adds.formats.results.columns import BOP_IDENTITY, Columns
from ros_adds.formats.results.folder import ResultFolder
from ros_adds.formats.results.schema import Shown, Summary
from ros_adds.formats.results.summary import drawing, envelope, facts
from ros_adds.geometry.matrices import Floats
from ros_adds.geometry.pose import IDENTITY
from ros_adds.metrics.model import PointModel
from ros_adds.report import write_report
from ros_adds.report.overlay import Sighting, for_page
from ros_adds.streams.camera import View
from ros_adds.workflows.pictures import Wanted
from ros_adds.workflows.replay.recording import Progress


def evaluate_bop(
    dataset: Dataset, files: Sequence[Path], out: Path, vsd_tolerance: float, progress: Progress
) -> Summary:
    estimates = read_estimates(files)
    if not estimates.keys() & dataset.targets.keys():
        raise InputError(
            f"No estimate is for a target of {dataset.folder}. Is it the right dataset?"
        )
    columns = Columns(BOP_METRICS, BOP_IDENTITY)
    with ResultFolder(out, columns) as results:
        models = {k: dataset.model(k) for k in sorted({key[2] for key in dataset.targets})}
        scores = {
            k: ObjectScore(str(k), model, vsd_tolerance, dataset.takes_adds(k, model))
            for k, model in models.items()
        }
        pictured: dict[int, list[tuple[Row, Floats]]] = {number: [] for number in scores}
        for done, (number, case) in enumerate(dataset.cases(estimates)):
            progress("Scoring", done / len(dataset.targets))
            identity = (case.scene, case.image, number)
            rows = scores[number].judge(case)
            if rows:
                results.table.add(columns.cells(rows, identity))
            if dataset.picture(case.scene, case.image):
                pictured[number] += [
                    (row, case.K) for row in rows if row.frame.status == Status.SCORED
                ]
        tally: Counter[str] = sum((score.tally for score in scores.values()), Counter())
        config = {
            "dataset": str(dataset.folder),
            "split": dataset.split,
            "targets": str(dataset.targets_file),
            "results": list(map(str, files)),
            "vsd_tolerance": vsd_tolerance,
        }
        summary: Summary = {
            **envelope(config, notices=_notices(dataset, estimates, tally)),
            "overall": _figures(Totals.pooled([s.totals for s in scores.values()]), tally),
            "objects": {
                s.name: {**facts(s.model, s.metric, s.thresholds), **_figures(s.totals, s.tally)}
                for s in scores.values()
            },
        }
        drawn = {s.name: drawing(s.model, s.totals) for s in scores.values()}
        for k, s in scores.items():
            drawn[s.name]["pictures"] = list(_pictures(dataset, s.model, pictured[k]))
        results.finish(summary, drawn, write_report)
    return summary


def _pictures(
    dataset: Dataset, model: PointModel, rows: list[tuple[Row, Floats]]
) -> Iterator[Shown]:
    """Of the frames that have one."""
    rows.sort(key=lambda each: each[0].errors["adds_m"])
    chosen = (
        {len(rows) // 2: "The median picture", len(rows) - 1: "The worst picture"} if rows else {}
    )
    for index, title in reversed(chosen.items()):
        row, K = rows[index]
        with Image.open(dataset.picture(row.frame.segment, row.frame.stamp) or "") as picture:
            sighting = Sighting(row, model, View(K, picture.width, picture.height, IDENTITY))
            jpeg = for_page(picture.convert("RGB"), sighting, is_rectified=True)
        yield Wanted(title, sighting, None, "").entry(jpeg)


def _figures(totals: Totals, tally: Counter[str]) -> Figures:
    figures = totals.figures(BOP_METRICS)
    # The other metrics are matched anew at each threshold, and their average recalls say it all.
    figures["recalls"] = {metric: figures["recalls"][metric] for metric in ("adds", "add")}
    figures["aucs"] = {metric: figures["aucs"][metric] for metric in ("adds", "add")}
    return cast(Figures, {**figures, **average_recalls(tally)})


def _notices(
    dataset: Dataset, estimates: Mapping[Key, list[Floats]], tally: Counter[str]
) -> Iterator[Notice]:
    if tally["without_depth"]:
        text = (
            f"Depth images are missing for {tally['without_depth']} of the estimated targets, so "
            "there is no AR-VSD and no overall AR. The other scores do not need them."
        )
        yield Notice("no_depth", Level.NOTE, "dataset", text)
    if absent := {key[2] for key in dataset.targets} - {key[2] for key in estimates}:
        text = f"The results hold nothing for the objects {sorted(absent)}, which count as missed."
        yield Notice("absent_objects", Level.WARNING, "results", text)
    if np.median([np.abs(poses[0][:3, 3]).max() for poses in estimates.values()]) < 0.01:
        text = "The translations are under 10 mm, as if in metres. BOP results are in millimetres."
        yield Notice("units", Level.WARNING, "results", text)
