"""A study's page."""

import os
import re
from pathlib import Path
from urllib.parse import quote

from markupsafe import Markup

from ros_adds.formats.files import write_whole
from ros_adds.formats.results.ownership import FRAMES, REPORT, SUMMARY
from ros_adds.formats.results.schema import Study
from ros_adds.formats.results.study_tables import (
    by_object,
    run_folder,
    table_rows,
    threshold_in_words,
)
from ros_adds.metrics.table import AUC_RANGE
from ros_adds.report.charts import Line, chart
from ros_adds.report.page import template
from ros_adds.report.study_findings import leading
from ros_adds.report.study_methods import counted
from ros_adds.report.study_plots import AXIS, colours_of, curve_of
from ros_adds.report.study_text import episode_in_words, group_sentences, sentences
from ros_adds.report.wording import play_command


def write_page(page: Path, study: Study, folder: Path) -> None:
    """`folder` is the study's, to whose runs the page links."""
    colours, objects = colours_of(study), by_object(study)
    curves = {
        name: chart(
            [Line(*curve_of(figures), colours[method]) for method, figures in own.items()],
            AXIS,
            "recall",
            x_range=(0, 1000 * AUC_RANGE),
            is_share=True,
        )
        for name, own in objects.items()
    }
    links: dict[str, dict[str, dict[str, str]]] = {}
    for own in objects.values():
        for method, figures in own.items():
            for recording in figures["recordings"]:
                run = run_folder(folder, method, recording)
                links.setdefault(recording, {})[method] = _links(run, page)
    text = template("study.html").render(
        study=study,
        leading=list(leading(study)),
        sentences=[*sentences(study), *group_sentences(study)],
        rows=list(table_rows(study)),
        objects=objects,
        curves=curves,
        colours=colours,
        links=links,
        counted=counted,
        with_code=_with_code,
        threshold_in_words=threshold_in_words,
        episode_in_words=episode_in_words,
        play_command=play_command,
    )
    write_whole(page, text)


def _links(run: Path, page: Path) -> dict[str, str]:
    return {
        title: quote(
            Path(os.path.relpath((run / file).resolve(), page.resolve().parent)).as_posix()
        )
        for title, file in (("report", REPORT), ("summary", SUMMARY), ("frames", FRAMES))
        if (run / file).is_file()
    }


def _with_code(text: str) -> Markup:
    """Messages put the names of settings in backticks."""
    parts = enumerate(re.split(r"`([^`]*)`", text))
    return Markup().join(Markup("<code>{}</code>").format(p) if k % 2 else p for k, p in parts)
