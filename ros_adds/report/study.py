"""A study's page, and its figures as PDF."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from ros_adds.formats.files import write_whole
from ros_adds.formats.results.ownership import REPORT
from ros_adds.formats.results.reading import Run
from ros_adds.formats.results.schema import Study
from ros_adds.formats.results.study_tables import CURVES, RECORDINGS, table_rows
from ros_adds.geometry.matrices import Floats
from ros_adds.metrics.table import AUC_RANGE
from ros_adds.report.charts import RUN_COLOURS, Line, chart
from ros_adds.report.page import template
from ros_adds.report.study_text import sentences

Methods = Mapping[str, Mapping[str, Run]]  # each one's runs, by recording
_STEPS = np.linspace(0, AUC_RANGE, 101)
_AXIS = "ADD-S threshold (mm)"
_METADATA = {"Creator": "ros-adds", "CreationDate": None}


def write_page(out: Path, study: Study, methods: Methods) -> None:
    colours, x_range = _colours(methods), (0, 1000 * AUC_RANGE)
    curves = {
        name: chart(
            [Line(1000 * _STEPS, y, colours[m]) for m, y in own.items()],
            _AXIS,
            "recall",
            x_range=x_range,
            is_share=True,
        )
        for name, own in _curves(methods).items()
    }
    recordings = list(dict.fromkeys(recording for runs in methods.values() for recording in runs))
    page = template("study.html").render(
        study=study,
        sentences=list(sentences(study)),
        rows=list(table_rows(study)),
        curves=curves,
        colours=colours,
        recordings=recordings,
    )
    write_whole(out / REPORT, page)


def write_figures(out: Path, methods: Methods) -> None:
    """Each file has a page for each object."""
    colours = _colours(methods)
    with (
        PdfPages(out / CURVES, metadata=_METADATA) as curves,
        PdfPages(out / RECORDINGS, metadata=_METADATA) as points,
    ):
        for name, own in _curves(methods).items():
            figures = [Figure((4.5, 3.2)) for _ in range(2)]
            left, right = (figure.add_axes((0.14, 0.16, 0.82, 0.74)) for figure in figures)
            lines = []
            for place, (method, recalls) in enumerate(own.items()):
                lines += left.plot(1000 * _STEPS, recalls, color=colours[method])
                objects = [run.summary["objects"] for run in methods[method].values()]
                each = [figures[name]["recall"] for figures in objects if name in figures]
                right.plot(
                    [place] * len(each),
                    np.array(each, float),
                    "o",
                    color=colours[method],
                    alpha=0.5,
                )
            labels = list(map(_plain, own))
            left.legend(lines, labels, frameon=False)
            left.set(title=_plain(name), xlabel=_AXIS, ylabel="recall", ylim=(0, 1))
            right.set(
                title=_plain(name), ylabel="recall of each recording", xlim=(-0.5, len(own) - 0.5)
            )
            right.set_xticks(range(len(own)), labels)
            for pages, figure in zip((curves, points), figures, strict=True):
                pages.savefig(figure)


def _plain(text: str) -> str:
    """So that matplotlib takes no name for a formula."""
    return text.replace("$", r"\$")


def _colours(methods: Methods) -> dict[str, str]:
    return {method: RUN_COLOURS[k % len(RUN_COLOURS)] for k, method in enumerate(methods)}


def _curves(methods: Methods) -> dict[str, dict[str, Floats]]:
    """By object and method: recall at each threshold."""
    shares: dict[str, dict[str, list[Floats]]] = {}
    for method, runs in methods.items():
        for run in runs.values():
            for name, frames in run.frames.items():
                if len(values := frames.series("adds_m").values):
                    shares.setdefault(name, {}).setdefault(method, []).append(values)
    return {
        name: {
            method: np.searchsorted(errors, _STEPS) / len(errors)
            for method, parts in own.items()
            for errors in [np.sort(AUC_RANGE * (1 - np.concatenate(parts)))]
        }
        for name, own in shares.items()
    }
