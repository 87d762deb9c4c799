"""A calibration in words, and as a parameters file."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from transforms3d.euler import mat2euler

from ros_adds.calibration.fit import PLACES
from ros_adds.calibration.problem import UNKNOWNS, Solution
from ros_adds.calibration.solve import Calibration
from ros_adds.errors import InputError
from ros_adds.formats.files import write_whole
from ros_adds.geometry.matrices import lengths, pose_of
from ros_adds.metrics.model import Model
from ros_adds.settings.config import Config

_TITLE = "# Written by ros-adds calibrate. Pass it with --config or --params-file."


def check_replaceable(path: Path) -> None:
    """An earlier calibration may be replaced, but nothing that a person wrote."""
    if not path.exists():
        return
    with path.open(errors="replace") as file:
        lines = file.read(100_000).splitlines()
    keys = [line.partition(": ")[0].strip(' "') for line in lines[4:] if "#" not in line[:5]]
    if lines and (lines[0] != _TITLE or not all(key.endswith(UNKNOWNS) for key in keys if key)):
        raise InputError(f"{path} holds something else than a calibration. Choose another --out.")


def write_calibration(path: Path, calibrations: Mapping[str, Calibration], config: Config) -> None:
    lines = [_TITLE, "# Poses are x y z qx qy qz qw. A constant bias of the estimator is in them."]
    lines += ["/**:", "  ros__parameters:"]
    for name, calibration in calibrations.items():
        for setting, value, remark in entries(calibration, name, config):
            key = json.dumps(f"{name}.{setting}", ensure_ascii=False) if config.several else setting
            lines += [f"    # {remark}", f"    {key}: {value}"]
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, "\n".join(lines) + "\n")


def entries(calibration: Calibration, name: str, config: Config) -> Iterator[tuple[str, str, str]]:
    """Each setting, its value as YAML, and how well it is known."""
    fit = calibration.fit
    for setting in UNKNOWNS:
        is_free = setting in calibration.problem.free
        if not is_free and not config.was_given(name, setting):
            continue  # TF relates the two frames
        deviations = fit.deviations[PLACES[setting]]
        if setting == "time_offset":
            value, remark = f"{calibration.time_offset:.6f}", f"± {deviations[0] * 1e3:.2f} ms"
        else:
            transform = getattr(fit.solution, setting)
            value = f"[{', '.join(f'{number:.9f}' for number in pose_of(transform))}]"
            metres, radians = lengths(deviations.reshape(2, 3))
            angles = ", ".join(f"{angle:.2f}" for angle in np.degrees(mat2euler(transform)))
            remark = f"± {metres * 1e3:.2f} mm, ± {np.degrees(radians):.3f}°; "
            remark += f"roll, pitch, yaw {angles}°"
        yield setting, value, remark if is_free else "held fixed, as given"


def validation(calibration: Calibration, model: Model | None) -> Iterator[str]:
    problem, fit = calibration.problem, calibration.fit
    outliers = calibration.fitted - len(fit.inliers)
    yield (
        f"Fitted on {calibration.fitted} estimates, of which {outliers} were outliers. "
        f"Median error on {len(calibration.held_out)} that were held out:"
    )

    def errors(solution: Solution) -> str:
        held_out = problem.covered(calibration.held_out, solution.shift)
        if not len(held_out):
            return "none, as the two clocks did not meet"
        moved, turned = map(np.median, problem.errors(held_out, solution))
        text = f"{moved * 1e3:.1f} mm, {np.degrees(turned):.2f}°"
        if model is not None:
            adds = model.adds(problem.truths(held_out, solution), held_out.poses)
            text += f", ADD-S {np.median(adds) * 1e3:.1f} mm"
        return text

    yield f"  before  {errors(problem.given)}"
    yield f"  after   {errors(fit.solution)}"
