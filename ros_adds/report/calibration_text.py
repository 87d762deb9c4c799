"""A calibration in words."""

import json
from collections.abc import Iterator, Mapping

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
_UNCHECKED = "kept, as this recording cannot check it"
_STAYS = "; as given"
_REACH = 0.1  # metres from its origin, of an object without a model
_DEVIATIONS = 3  # in `truth_error`
_OF_A_CAMERA = (
    "time_offset",
    "time_drift",
    "time_reference",
    "tf_time_offset",
    "camera_pose",
    "camera_offset",
    "world_offset",
)


def entries(
    lab: LabCalibration, config: Config, models: Mapping[str, PointModel]
) -> Iterator[Entry]:
    """What one camera's objects share stands once, unless there are several cameras."""
    for camera in lab.cameras:
        owners = [f"{fit.problem.name}." for fit in camera.fits] if len(lab.cameras) > 1 else [""]
        for owner in owners:
            for entry in _shared(camera, config, lab.is_check):
                yield entry._replace(key=owner + entry.key)
        for fit in camera.fits:
            owner = f"{fit.problem.name}." if config.several else ""
            for entry in (
                _transform(fit, "object_offset", lab.is_check),
                *_truth_error(camera, fit, config, models.get(fit.problem.name), lab.is_check),
            ):
                yield entry._replace(key=owner + entry.key)
    if lab.is_check:
        for name in lab.failures:
            yield from _kept(name, lab, config)


def _kept(name: str, lab: LabCalibration, config: Config) -> Iterator[Entry]:
    """What was given for an object that could not be checked."""
    own, other = (config.objects[each] for each in (name, lab.cameras[0].fits[0].problem.name))
    is_apart = len(lab.cameras) > 1 or any(
        getattr(own, s) != getattr(other, s) for s in _OF_A_CAMERA
    )
    for setting in (*(_OF_A_CAMERA if is_apart else ()), "object_offset", "truth_error"):
        if config.was_given(name, setting):
            yield Entry(f"{name}.{setting}", _as_yaml(getattr(own, setting)), _UNCHECKED)


def _as_yaml(value: str | float | tuple[float, ...]) -> str:
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, int | float):
        return f"{value:.10f}"
    return f"[{', '.join(f'{number:.9f}' for number in value)}]"


def _truth_error(
    camera: Calibration, fit: Fit, config: Config, model: PointModel | None, is_check: bool
) -> Iterator[Entry]:
    given = config.objects[fit.problem.name].truth_error
    is_anew = "object_offset" in fit.problem.free
    if camera.is_confirmed and (given or not is_anew):
        if given:
            yield Entry("truth_error", f"{given:.6f}", "as given")
        return
    metres, radians = fit.wobble
    reach = (model.reach if model else _REACH) + float(lengths(fit.problem.T_model_pivot[:3, 3]))
    error = _DEVIATIONS * (metres + radians * reach)
    if not (is_check and is_anew):  # what was given brings its own error along
        error = max(error, given)
    where = "on the model" if model else f"within {_REACH} m of the model's origin"
    remark = f"how far the ground truth may be off {where}"
    yield Entry("truth_error", f"{min(error, 10):.6f}", remark)


def findings(lab: LabCalibration) -> Iterator[str]:
    """What the values do not say."""
    for camera in lab.cameras:
        fit = camera.fits[0]
        if camera.is_confirmed:
            names = ", ".join(each.problem.name for each in camera.fits)
            yield f"For {names}, the given calibration fits as well as a new one, so it stays."
        if camera.is_tf_clock_open:
            yield (
                "TF's clock could not be told from the mocap's, so `time_offset` stands for both. "
                "To find `tf_time_offset`, move both the camera and an object."
            )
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
        outcome = (
            "could not be checked, and keeps its values" if lab.is_check else "is not calibrated"
        )
        yield f"{name} {outcome}: {cause}"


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


def _clocks(camera: Calibration, config: Config, is_check: bool) -> Iterator[Entry]:
    fit = camera.fits[0]
    problem, solution = fit.problem, fit.solution
    held = _UNCHECKED if is_check else _HELD

    def of_clock(setting: str, value: float, moved: float | None) -> Entry:
        remark = f"± {fit.deviations[PLACES[setting]][0] * 1e3:.2f} ms"
        if is_check and moved is not None:
            remark += f"; moved by {moved * 1e3:+.2f} ms" if moved else _STAYS
        return Entry(setting, f"{value:.6f}", remark if setting in camera.shared else held)

    given = problem.given.shift
    yield of_clock("time_offset", solution.shift - problem.shift_of(0), solution.shift - given)
    if solution.tf_shift is not None:
        if (old := config.objects[problem.name].tf_time_offset) is None:
            yield of_clock("tf_time_offset", solution.tf_shift - problem.shift_of(0), None)
        else:
            moved = solution.tf_shift - given
            yield of_clock("tf_time_offset", old + moved, moved)
    if solution.drift or problem.given.drift:
        remark = f"{solution.drift * 1e6:+.1f} ± {fit.deviations[1] * 1e6:.1f} ppm"
        if "time_drift" not in camera.shared:
            remark = held if solution.drift else "none shows any longer"
        elif is_check:
            remark += f"; moved by {(solution.drift - problem.given.drift) * 1e6:+.1f} ppm"
        yield Entry("time_drift", f"{solution.drift:.10f}", remark)
        reference = problem.estimates.origin / SECOND + problem.reference
        yield Entry("time_reference", f"{reference:.1f}", "the stamp at which time_offset holds")


def _shared(camera: Calibration, config: Config, is_check: bool) -> Iterator[Entry]:
    fit = camera.fits[0]
    problem = fit.problem
    if problem.has_clock:
        yield from _clocks(camera, config, is_check)
    settings, mount = config.objects[problem.name], problem.mount
    if settings.camera_pose and split_name(settings.camera_pose)[0] in settings.tf_topics:
        mount = settings.camera_pose  # perhaps from the very file that is being replaced
    if mount and ("camera_offset" in camera.shared or not problem.mount):
        yield Entry(
            "camera_pose", _as_yaml(mount), "the camera as TF has it, which camera_offset corrects"
        )
    for setting in ("camera_offset", "world_offset"):
        if setting in camera.shared or config.was_given(problem.name, setting):
            yield _transform(fit, setting, is_check)


def _transform(fit: Fit, setting: str, is_check: bool) -> Entry:
    transform = getattr(fit.solution, setting)
    value = _as_yaml(pose_of(transform))
    if not fit.deviations[PLACES[setting]].any():
        return Entry(setting, value, _UNCHECKED if is_check else _HELD)
    angles = ", ".join(f"{angle:.2f}" for angle in np.degrees(mat2euler(transform)))
    remark = f"{_spread(fit, setting)}; roll, pitch, yaw {angles}°"
    given = getattr(fit.problem.given, setting)
    if is_check and transform is given:
        remark += _STAYS
    elif is_check:
        symmetry, pivot = Symmetry(), np.eye(4)
        if setting == "object_offset":
            symmetry, pivot = fit.problem.symmetry, fit.problem.T_model_pivot
        remark += f"; moved by {_apart(given, transform, symmetry, pivot)}"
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
