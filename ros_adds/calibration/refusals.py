"""Refuses a recording that cannot determine an unknown, and says what to record instead."""

from typing import Literal

import numpy as np

from ros_adds.calibration.fit import PLACES, Fit
from ros_adds.calibration.problem import TRANSFORMS, Problem
from ros_adds.calibration.trajectory import Trajectory
from ros_adds.errors import InputError
from ros_adds.geometry.matrices import Floats, angle_between, lengths

LEAST_FRAMES = 30
POSES_FOR_MOTION = 100_000  # of a track, by which its motion is judged
GOOD_MOTION = (
    "Record 30 s in which the object moves by 20 cm or more, at changing speed, and turns by 30° "
    "or more about each of two axes."
)
_TOO_FEW = f"Too few estimates agree with the ground truth. {GOOD_MOTION}"
_LEAST_TRAVEL = 0.005
_LEAST_TURN = np.radians(1.5)
_MOVING = (0.02, np.radians(10))  # metres and radians a second
_SPEED_STEP = 0.1  # seconds either way, over which the tracker's noise is no speed
_FOLLOWED = 0.35  # the least share of the moving frames that must fit
_LOOSEST = {"s": 0.02, "m": 0.05, "rad": np.radians(5)}


def check_motion(problem: Problem, bodies: Floats) -> None:
    """For an object that is to determine all of its problem's free unknowns."""
    travel, turn, tilt = _spreads(bodies)
    free = set(problem.free)
    if problem.carrier is not None:
        if {"world_offset", "object_offset"} <= free and tilt < _LEAST_TURN:
            fault = "never turns" if turn < _LEAST_TURN else "turns about one axis only"
            raise InputError(
                f"Nothing joins the mocap's frame to the robot's, and the object {fault}, so "
                "`world_offset` cannot be told from `object_offset`. Record the object while it "
                "is turned by 30° or more about each of two axes, or give one of the two."
            )
        return
    both = {"camera_offset", "object_offset"} <= free
    if travel < _LEAST_TRAVEL and turn < _LEAST_TURN and (both or "time_offset" in free):
        fault = "stands still, which determines neither the clock offset nor both transforms"
    elif both and turn < _LEAST_TURN:
        fault = "only translates, so a shift of the camera cannot be told from one of the model"
    elif both and tilt < _LEAST_TURN:
        fault = "rotates about one axis only, so the offsets along that axis are undetermined"
    else:
        return
    raise InputError(
        f"Relative to the camera, the object {fault}. {GOOD_MOTION} Or give the values that you "
        "know, which are then held fixed."
    )


def check_fitted_motion(fit: Fit) -> None:
    """The same for the frames that were fitted, since what the estimator lost tells nothing."""
    problem = fit.problem
    if len(fit.inliers) < LEAST_FRAMES / 2:
        raise InputError(_TOO_FEW)
    check_motion(problem, problem.tracked(fit.inliers, fit.solution).bodies)
    check_fit(fit, slack=2)  # it is a first fit, of one object and without an error of scale
    if "time_offset" in problem.free and not tells_the_clock(fit, "shift"):
        raise InputError(
            "The estimates agree with the ground truth only while the object rests, which leaves "
            f"`time_offset` undetermined. {GOOD_MOTION} Move it slowly enough for the estimator."
        )


def check_places(fit: Fit) -> None:
    """Without a value to start from, a symmetric object gives the camera by its places alone."""
    problem = fit.problem
    if {"camera_offset", "world_offset"} & {*problem.free} and not problem.symmetry.is_trivial:
        places = (fit.inliers.poses @ problem.T_model_pivot)[:, :3, 3]
        if np.linalg.eigvalsh(np.cov(places.T))[1] < _LEAST_TRAVEL**2:
            raise InputError(
                "The object is symmetric and was seen only along one line, so the camera may be "
                f"turned about that. {GOOD_MOTION}"
            )


def tells_the_clock(fit: Fit, shift: Literal["shift", "tf_shift"]) -> bool:
    """Whether the estimator followed the motion that this clock times."""
    now = getattr(fit.solution, shift)

    def moving(frames: Trajectory) -> int:
        ahead, behind = (
            fit.problem.truths(frames, fit.solution._replace(**{shift: now + step}))
            for step in (_SPEED_STEP, -_SPEED_STEP)
        )
        moves = np.column_stack([lengths((ahead - behind)[:, :3, 3]), angle_between(ahead, behind)])
        return int((moves / (2 * _SPEED_STEP) > _MOVING).any(axis=1).sum())

    offered = fit.problem.covered(fit.offered, fit.solution)
    return moving(fit.inliers) >= max(LEAST_FRAMES / 2, _FOLLOWED * moving(offered))


def check_fit(fit: Fit, *, slack: float = 1) -> None:
    if len(fit.inliers) < LEAST_FRAMES / 2:
        raise InputError(_TOO_FEW)
    moved, turned = map(np.median, fit.problem.errors(fit.inliers, fit.solution))
    travel, turn, _ = _spreads(fit.problem.truths(fit.inliers, fit.solution))
    if moved > max(0.5 * travel, 0.02) or turned > max(0.5 * turn, np.radians(8)):
        raise InputError(
            f"No calibration makes the two streams agree: {moved * 1e3:.0f} mm and "
            f"{np.degrees(turned):.0f}° remain. Check that both follow the same object, in metres, "
            "and that a moving camera is named in `camera_pose`. For an object that looks the same "
            "when turned, set `symmetry`. If TF is on a clock of its own, give a rough "
            "`tf_time_offset`."
        )
    for name in fit.problem.free:
        if not is_determined(fit, name, slack):
            raise InputError(f"This motion leaves `{name}` undetermined. {GOOD_MOTION}")


def is_determined(fit: Fit, name: str, slack: float = 1) -> bool:
    units = ["s"] if name == "time_offset" else ["m"] * 3 + ["rad"] * 3
    return all(fit.deviations[PLACES[name]] <= [slack * _LOOSEST[unit] for unit in units])


def can_tell_the_mount(problem: Problem) -> bool:
    """From `object_offset` and `world_offset`, which takes turns about two axes."""
    moving = problem.carrier or problem.body
    _, _, tilt = _spreads(moving.as_trajectory(POSES_FOR_MOTION).poses)
    return tilt >= _LEAST_TURN or set(problem.free).isdisjoint(TRANSFORMS)


def _spreads(poses: Floats) -> tuple[float, float, float]:
    """Root mean squares: of the travel, and of the swing of the least and the most steady axis."""
    positions = poses[:, :3, 3]
    travel = np.sqrt(np.mean(lengths(positions - positions.mean(axis=0)) ** 2))
    steadiness = np.linalg.svd(poses[:, :3, :3].mean(axis=0), compute_uv=False)
    tilt, _, turn = np.sqrt(2 * np.maximum(1 - steadiness, 0))
    return float(travel), float(turn), float(tilt)
