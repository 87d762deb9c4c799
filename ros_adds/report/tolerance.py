"""The page of a learned tolerance: the outcomes against it, overall and in each direction."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.special import expit, logit

from ros_adds.errors import InputError
from ros_adds.evaluation.tolerance.learning import Learned
from ros_adds.formats.files import write_whole
from ros_adds.geometry.matrices import Floats
from ros_adds.report import tolerance_text as text
from ros_adds.report.charts import RUN_COLOURS, Line, chart
from ros_adds.report.page import template
from ros_adds.report.plots import Plot

_WORKED, _FAILED, _FIT = RUN_COLOURS[0], RUN_COLOURS[1], RUN_COLOURS[6]
_TITLE = b"<title>Grasp tolerance: pose accuracy</title>"
_EDGE = 3  # in tolerances; what lies beyond is drawn here


def check_replaceable(path: Path) -> None:
    if path.exists():
        with path.open("rb") as file:
            if (head := file.read(1000)) and not (_TITLE in head and b"default-src" in head):
                raise InputError(
                    f"{path} was not written by ros-adds tolerance, and would be replaced. Choose "
                    "another --report."
                )


def write_page(
    path: Path, objects: Mapping[str, Learned], notices: Sequence[str], success: float
) -> None:
    sections = [
        {
            "name": name,
            "headline": text.headline(learned),
            "cautions": list(text.cautions(learned, success)),
            "rules": list(text.rules(learned)),
            "extents": list(text.extents(learned)),
            "plots": [_overall(learned, success), *(_plane(learned, k) for k in range(3))],
        }
        for name, learned in objects.items()
    ]
    page = template("tolerance.html").render(
        sections=sections,
        notices=notices,
        header=text.RULE_HEADER,
        success=success,
        edge=_EDGE,
        colours={"worked": _WORKED, "failed": _FAILED, "fit and tolerance": _FIT},
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, page)


def _overall(learned: Learned, success: float) -> Plot:
    grasps, tolerance, _ = learned
    spread = 0.08 * (np.arange(len(grasps)) * 0.618 % 1)  # so that few marks hide each other
    x, y = tolerance.errors(grasps).clip(max=_EDGE), np.where(grasps.worked, 1 - spread, spread)
    lines = _marks(learned, x, y, 0.025, 0.018)
    if tolerance.steepness:
        errors = np.linspace(0.01, _EDGE, 150)
        chances = expit(logit(success) - tolerance.steepness * np.log(errors))
        lines.append(Line(errors, chances, _FIT))
    svg = chart(
        lines,
        "grasp error",
        "chance of success",
        x_range=(0, _EDGE + 0.1),
        is_share=True,
        upright=1,
    )
    return Plot("Outcomes against the grasp error", svg)


def _plane(learned: Learned, axis: int) -> Plot:
    """The errors along one axis and about it."""
    grasps, tolerance, _ = learned
    both = [axis, axis + 3]
    labels = [f"{text.DIRECTIONS[k][0]} ({text.DIRECTIONS[k][1]})" for k in both]
    factors = np.array([text.DIRECTIONS[k][2] for k in both])
    centre, widths = tolerance.centre[both] * factors, tolerance.widths[both] * factors
    low, high = centre - _EDGE * widths, centre + _EDGE * widths
    x, y = (tolerance.nearest(grasps)[:, both] * factors).clip(low, high).T
    around = np.linspace(0, 2 * np.pi, 90)
    edge = Line(
        centre[0] + widths[0] * np.cos(around), centre[1] + widths[1] * np.sin(around), _FIT
    )
    across, up = np.ptp(np.append(x, edge.x)), np.ptp(np.concatenate([y, edge.y, [0]]))
    left = min(x.min(), edge.x.min()) - 0.04 * across
    lines = [*_marks(learned, x, y, 0.009 * across, 0.018 * up), edge]
    svg = chart(lines, labels[0], labels[1], x_range=(left, left + 1.08 * across))
    return Plot(f"Errors along and about {'xyz'[axis]}", svg)


def _marks(learned: Learned, x: Floats, y: Floats, wide: float, high: float) -> list[Line]:
    """A diamond for each grasp that worked and a cross for each that failed, drawn as lines."""
    gap, worked = np.nan, learned.grasps.worked
    shapes = [
        (~worked, [-1, 1, gap, -1, 1, gap], [-1, 1, gap, 1, -1, gap], _FAILED),
        (worked, [-1, 0, 1, 0, -1, gap], [0, 1, 0, -1, 0, gap], _WORKED),
    ]
    return [
        Line(
            (x[own, None] + wide * np.array(across)).ravel(),
            (y[own, None] + high * np.array(up)).ravel(),
            colour,
        )
        for own, across, up, colour in shapes
    ]
