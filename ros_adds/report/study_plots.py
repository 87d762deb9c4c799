"""A study's figures as PDF."""

from collections.abc import Mapping
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from ros_adds.formats.results.schema import MethodOnObject, Study
from ros_adds.formats.results.study_tables import CURVES, RECORDINGS, by_object
from ros_adds.geometry.matrices import Floats
from ros_adds.metrics.table import AUC_RANGE
from ros_adds.report.charts import RUN_COLOURS

AXIS = "ADD-S threshold (mm)"
_METADATA = {"Creator": "ros-adds", "CreationDate": None}


def write_figures(out: Path, study: Study) -> None:
    """Each file has a page for each object."""
    for file, draw in ((CURVES, _draw_curves), (RECORDINGS, _draw_recordings)):
        # Publishers refuse Type 3 fonts, which are matplotlib's default.
        with (
            matplotlib.rc_context({"pdf.fonttype": 42, "text.usetex": False}),
            PdfPages(out / file, metadata=_METADATA) as pages,
        ):
            for name, methods in by_object(study).items():
                figure = Figure((4.5, 3.2))
                axes = figure.add_axes((0.14, 0.16, 0.82, 0.74))
                axes.set(title=_plain(name), ylim=(-0.02, 1.02))
                draw(axes, methods, colours_of(study))
                pages.savefig(figure)


def colours_of(study: Study) -> dict[str, str]:
    return {name: RUN_COLOURS[k % len(RUN_COLOURS)] for k, name in enumerate(study["methods"])}


def curve_of(figures: MethodOnObject) -> tuple[Floats, Floats]:
    return np.linspace(0, 1000 * AUC_RANGE, len(figures["curve"])), np.array(figures["curve"])


def _draw_curves(
    axes: Axes, methods: Mapping[str, MethodOnObject], colours: Mapping[str, str]
) -> None:
    lines = [axes.plot(*curve_of(own), color=colours[m])[0] for m, own in methods.items()]
    axes.legend(lines, list(map(_plain, methods)), frameon=False)
    axes.set(xlabel=AXIS, ylabel="recall")


def _draw_recordings(
    axes: Axes, methods: Mapping[str, MethodOnObject], colours: Mapping[str, str]
) -> None:
    """A line joins the results of one recording."""
    names = dict.fromkeys(name for own in methods.values() for name in own["recordings"])
    recalls = np.array([[o["recordings"].get(n, np.nan) for n in names] for o in methods.values()])
    axes.plot(recalls, color="#8a919a", linewidth=0.6)
    for place, (method, own) in enumerate(zip(methods, recalls, strict=True)):
        axes.plot([place] * len(own), own, "o", color=colours[method], alpha=0.6)
    axes.set(ylabel="recall of each recording", xlim=(-0.5, len(methods) - 0.5))
    axes.set_xticks(range(len(methods)), list(map(_plain, methods)))


def _plain(text: str) -> str:
    """So that matplotlib takes no name for a formula."""
    return text.replace("$", r"\$")
