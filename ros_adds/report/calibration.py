"""The page of a calibration: the two motions, and the residuals before and after."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from ros_adds.calibration.fit import Fit
from ros_adds.calibration.solve import LabCalibration
from ros_adds.formats.calibration_file import Entry
from ros_adds.formats.files import write_whole
from ros_adds.formats.results.schema import Shown
from ros_adds.geometry.matrices import Floats, lengths
from ros_adds.report.calibration_text import as_written, findings, validation
from ros_adds.report.charts import RUN_COLOURS, Line, chart, thinned
from ros_adds.report.page import template
from ros_adds.report.plots import Plot

_AFTER, _BEFORE = RUN_COLOURS[:2]
_FRAMES_DRAWN, _BINS, _GROUPS = 5000, 300, 25
_STEP = 0.02  # seconds either way, over which a speed is taken


def write_page(
    path: Path, lab: LabCalibration, entries: Sequence[Entry], pictures: Sequence[tuple[str, Shown]]
) -> None:
    sections = [
        {
            "name": fit.problem.name,
            "validation": list(validation(camera, fit, None)),
            "pictures": [each for name, each in pictures if name == fit.problem.name],
            "motions": list(_motions(fit)),
            "residuals": list(_residuals(fit)),
        }
        for camera in lab.cameras
        for fit in camera.fits
    ]
    page = template("calibration.html").render(
        findings=list(findings(lab)),
        entries=entries,
        sections=sections,
        before=_BEFORE,
        after=_AFTER,
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, page)


def _motions(fit: Fit) -> Iterator[Plot]:
    problem, solution = fit.problem, as_written(fit)
    seen = problem.covered(problem.estimates, solution).thinned(_FRAMES_DRAWN)
    truths = problem.truths(seen, solution)
    values = [
        [
            *(poses @ problem.T_model_pivot)[:, :3, 3].T,
            np.degrees(
                problem.symmetry.rotation_errors(np.broadcast_to(truths[0], poses.shape), poses)
            ),
        ]
        for poses in (seen.poses, truths)
    ]
    units = {"x": "m", "y": "m", "z": "m", "Turn from the first pose": "degrees"}
    for (title, unit), estimated, true in zip(units.items(), *values, strict=True):
        lines = [Line(seen.times, estimated, _BEFORE), Line(seen.times, true, _AFTER)]
        drawn = [thinned(line, _BINS) for line in lines]
        yield Plot(title, chart(drawn, "time (s)", unit, x_range=_range(seen.times)))


def _residuals(fit: Fit) -> Iterator[Plot]:
    problem, after = fit.problem, as_written(fit)
    seen = problem.covered(problem.estimates, after).thinned(_FRAMES_DRAWN)
    ahead, behind = (
        problem.truths(seen, after._replace(shift=after.shift + s)) for s in (_STEP, -_STEP)
    )
    conditions = {
        "time (s)": seen.times,
        "distance (m)": lengths(ahead[:, :3, 3]),
        "speed (m/s)": lengths((ahead - behind)[:, :3, 3]) / (2 * _STEP),
    }
    errors = {}
    for colour, solution in ((_BEFORE, problem.given), (_AFTER, after)):
        has_truth = problem.body.covers(problem.truth_times(seen, solution), problem.max_gap)
        moved, turned = problem.errors(seen, solution)
        errors[colour] = np.where(has_truth, [moved * 1e3, np.degrees(turned)], np.nan)
    for label, x in conditions.items():
        for row, (title, unit) in enumerate([("Position", "mm"), ("Rotation", "degrees")]):
            lines = [_medians(x, own[row], colour) for colour, own in errors.items()]
            level = float(np.nanmedian(errors[_AFTER][row]))
            svg = chart(lines, label, unit, x_range=_range(x), level=level)
            yield Plot(f"{title} error against {label.partition(' ')[0]}", svg)


def _medians(x: Floats, y: Floats, colour: str) -> Line:
    known = np.flatnonzero(np.isfinite(y))
    groups = [each for each in np.array_split(known[np.argsort(x[known])], _GROUPS) if len(each)]
    xs, ys = (np.array([np.median(values[g]) for g in groups]) for values in (x, y))
    return Line(xs, ys, colour)


def _range(x: Floats) -> tuple[float, float]:
    margin = float(np.ptp(x)) / 200 or 0.5
    return float(x.min()) - margin, float(x.max()) + margin
