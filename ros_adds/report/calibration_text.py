"""A calibration in words."""

import json
from collections.abc import Iterator

import numpy as np
from transforms3d.euler import mat2euler

from ros_adds.calibration.fit import PLACES, Fit
from ros_adds.calibration.problem import Solution
from ros_adds.calibration.solve import Calibration, LabCalibration
from ros_adds.formats.calibration_file import Entry
from ros_adds.geometry.matrices import Floats, lengths, pose_of
from ros_adds.geometry.symmetry import Symmetry
from ros_adds.metrics.model import PointModel
from ros_adds.settings.config import Config
from ros_adds.streams.messages import split_name
from ros_adds.timing import SECOND

_HELD = "held fixed, as given"


def entries(lab: LabCalibration, config: Config) -> Iterator[Entry]:
    """What one camera's objects share stands once, unless there are several cameras."""
    for camera in lab.cameras:
        owners = [f"{fit.problem.name}." for fit in camera.fits] if len(lab.cameras) > 1 else [""]
        for owner in owners:
            for entry in _shared(camera, config, lab.is_check):
                yield entry._replace(key=owner + entry.key)
        for fit in camera.fits:
            entry = _transform(fit, "object_offset", lab.is_check)
            owner = f"{fit.problem.name}." if config.several else ""
            yield entry._replace(key=owner + entry.key)


def findings(lab: LabCalibration) -> Iterator[str]:
    """What the values do not say."""
    for camera in lab.cameras:
        fit = camera.fits[0]
        if fit.problem.mount:
            yield _of_mount(camera)
        for fit in (each for each in camera.fits if each.has_scale):
            spread = zip(fit.solution.scale, fit.deviations[PLACES["scale"]], strict=True)
            across, depth = (f"{value:+.1%} ± {deviation:.1%}" for value, deviation in spread)
            yield (
                f"The estimates of {fit.problem.name} have an error of scale: {across} across the "
                f"view and {depth} in depth. A wrong size of the tag or model gives both, and a "
                "wrong focal length only the second. It is kept out of the calibration, so `eval` "
                "shows it."
            )
        if camera.open_scales:
            yield (
                f"For {', '.join(camera.open_scales)}, an error of scale could not be told from "
                "the offsets, and would now be in them. To test it, vary the distance and the "
                "place in the picture."
            )
        for name, delay in camera.own_delays.items():
            yield (
                f"{name} does not keep the common clock: by itself its `time_offset` would differ "
                f"by {delay * 1e3:+.0f} ms. Calibrate the objects of each estimator by themselves."
            )
    for name, cause in lab.failures.items():
        yield f"{name} is not calibrated: {cause}"


def as_written(fit: Fit) -> Solution:
    return fit.solution._replace(scale=(0.0, 0.0))


def validation(camera: Calibration, fit: Fit, model: PointModel | None) -> Iterator[str]:
    problem, held_out = fit.problem, camera.held_out[fit.problem.name]
    yield (
        f"Fitted on {len(fit.offered)} estimates, of which {len(fit.offered) - len(fit.inliers)} "
        f"were outliers. Median error on {len(held_out)} that were held out:"
    )

    def errors(solution: Solution) -> str:
        covered = problem.covered(held_out, solution)
        if not len(covered):
            return "none, as the two clocks did not meet"
        moved, turned = map(np.median, problem.errors(covered, solution))
        text = f"{moved * 1e3:.1f} mm, {np.degrees(turned):.2f}°"
        if model is not None:
            adds = model.adds(problem.truths(covered, solution), covered.poses)
            text += f", ADD-S {np.median(adds) * 1e3:.1f} mm"
        return text

    yield f"  before  {errors(problem.given)}"
    yield f"  after   {errors(as_written(fit))}"


def _shared(camera: Calibration, config: Config, is_check: bool) -> Iterator[Entry]:
    fit = camera.fits[0]
    problem, solution = fit.problem, fit.solution
    remark = f"± {fit.deviations[0] * 1e3:.2f} ms" if "time_offset" in camera.shared else _HELD
    if is_check:
        remark += f"; moved by {(solution.shift - problem.given.shift) * 1e3:+.2f} ms"
    yield Entry("time_offset", f"{solution.shift - problem.shift_of(0):.6f}", remark)
    if solution.drift or problem.given.drift:
        remark = f"{solution.drift * 1e6:+.1f} ± {fit.deviations[1] * 1e6:.1f} ppm"
        if "time_drift" not in camera.shared:
            remark = _HELD if solution.drift else "none shows any longer"
        elif is_check:
            remark += f"; moved by {(solution.drift - problem.given.drift) * 1e6:+.1f} ppm"
        yield Entry("time_drift", f"{solution.drift:.10f}", remark)
        reference = problem.estimates.origin / SECOND + problem.reference
        yield Entry("time_reference", f"{reference:.1f}", "the stamp at which time_offset holds")
    settings, mount = config.objects[problem.name], problem.mount
    if settings.camera_pose and split_name(settings.camera_pose)[0] in settings.tf_topics:
        mount = settings.camera_pose  # perhaps from the very file that is being replaced
    if mount and ("camera_offset" in camera.shared or not problem.mount):
        quoted = json.dumps(mount, ensure_ascii=False)
        yield Entry("camera_pose", quoted, "the camera as TF has it, which camera_offset corrects")
    for setting in ("camera_offset", "world_offset"):
        if setting in camera.shared or config.was_given(problem.name, setting):
            yield _transform(fit, setting, is_check)


def _transform(fit: Fit, setting: str, is_check: bool) -> Entry:
    transform = getattr(fit.solution, setting)
    value = f"[{', '.join(f'{number:.9f}' for number in pose_of(transform))}]"
    if not fit.deviations[PLACES[setting]].any():
        return Entry(setting, value, _HELD)
    angles = ", ".join(f"{angle:.2f}" for angle in np.degrees(mat2euler(transform)))
    remark = f"{_spread(fit, setting)}; roll, pitch, yaw {angles}°"
    if is_check:
        own = setting == "object_offset"
        symmetry, pivot = (
            (fit.problem.symmetry, fit.problem.T_model_pivot) if own else (Symmetry(), np.eye(4))
        )
        remark += (
            f"; moved by {_apart(getattr(fit.problem.given, setting), transform, symmetry, pivot)}"
        )
    return Entry(setting, value, remark)


def _spread(fit: Fit, setting: str) -> str:
    metres, radians = lengths(fit.deviations[PLACES[setting]].reshape(2, 3))
    return f"± {metres * 1e3:.2f} mm, ± {np.degrees(radians):.3f}°"


def _apart(one: Floats, other: Floats, symmetry: Symmetry, pivot: Floats) -> str:
    metres = lengths(((one - other) @ pivot)[:3, 3])
    (radians,) = symmetry.rotation_errors(one[None], other[None])
    return f"{metres * 1e3:.1f} mm and {np.degrees(radians):.2f}°"


def _of_mount(camera: Calibration) -> str:
    if camera.mount is None:
        return (
            "The camera's mount in TF could not be tested, and any error in it is now in the other "
            "values. To test it, turn the camera or the object by 30° about each of two axes."
        )
    apart = _apart(np.eye(4), camera.mount.solution.camera_offset, Symmetry(), np.eye(4))
    measured = f"{apart} ({_spread(camera.mount, 'camera_offset')})"
    if "camera_offset" not in camera.shared:
        return f"The camera's mount in TF is right as far as this recording shows: {measured}."
    return (
        f"The camera's mount in TF is off by {measured}. `camera_pose` and `camera_offset` correct "
        "that for ros_adds; the robot still uses the wrong one."
    )
