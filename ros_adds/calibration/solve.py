"""Calibrates one camera's objects, and holds a part of the recording out to check that on."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ros_adds.calibration.changes import change_in
from ros_adds.calibration.first_guess import first_guess
from ros_adds.calibration.fit import PLACES, Fit, refine
from ros_adds.calibration.problem import Problem, Solution
from ros_adds.calibration.refusals import (
    LEAST_FRAMES,
    POSES_FOR_MOTION,
    can_tell_the_mount,
    check_fit,
    check_fitted_motion,
    check_motion,
    check_places,
    is_determined,
    tells_the_clock,
)
from ros_adds.calibration.start import (
    FRAMES_FOR_SEARCH,
    best_start,
    given_roughly_fits,
    require_overlap,
    shared_unknowns,
)
from ros_adds.calibration.trajectory import Trajectory
from ros_adds.errors import InputError

_FRAMES_FOR_FIT = 10_000  # of all objects
_BLOCKS, _HELD_OUT_EVERY = 25, 5
_CLEAR = 3.5  # deviations, past which something that is usually zero is taken to be there
# Less than this does no harm: seconds over the recording, a ratio, and metres or radians.
_HARMLESS = {"time_drift": 0.001, "scale": 0.003, "camera_offset": 0.0003, "tf_time_offset": 0.002}
_DROPPED = ("tf_time_offset", "camera_offset", "time_drift")  # in this order, if in doubt
_LOOSEST_SCALE, _LEAST_DELAY = 0.01, 0.003
_SHORTEST_DRIFT = 60  # seconds in which one can show


@dataclass
class Calibration:
    fits: list[Fit] = field(default_factory=list)
    held_out: dict[str, Trajectory] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # the cause, by object
    shared: set[str] = field(default_factory=set)  # the unknowns that were found for all
    open_scales: list[str] = field(default_factory=list)  # objects whose scale could not be tested
    own_delays: dict[str, float] = field(default_factory=dict)  # seconds beyond `time_offset`
    mount: Fit | None = None  # with the camera's mount in TF free, if that could be tested
    is_tf_clock_open: bool = False  # TF moves the camera, and its clock could not be told apart
    is_confirmed: bool = False  # the given values fit as well as new ones, and stay


class LabCalibration(NamedTuple):
    """The result for all cameras of one recording."""

    cameras: list[Calibration]
    failures: dict[str, str]  # why an object is not among them
    damage: list[str]
    is_check: bool  # all values were given, and were found anew


def calibrate(
    problems: Sequence[Problem], *, may_drift: bool, is_check: bool = False
) -> Calibration:
    """The problems share their origins of time, and all but `object_offset`."""
    found = Calibration()
    lead = _lead(problems, found.failures, is_check=is_check)
    if lead is None:
        return found
    found.failures.clear()  # an object that failed alone may succeed once the camera is known
    found.shared = shared_unknowns(lead.problem)
    most = _FRAMES_FOR_FIT // len(problems)
    for problem in problems:
        try:
            fit, found.held_out[problem.name] = _join(problem, lead, most)
            found.fits.append(fit)
        except InputError as error:
            found.failures[problem.name] = str(error)
    if not found.fits:
        return found
    suspects = _suspects(lead.problem, may_drift)
    if lead.problem.arm and (is_check or lead.problem.given.tf_shift is None):
        _free_the_clock_of_tf(found, suspects)
    _fit_with_what_shows(found, suspects)
    if len(found.fits) > 1 and "time_offset" in found.shared:
        _find_own_delays(found)
    changes = {fit.problem.name: text for fit in found.fits if (text := change_in(fit))}
    if len(changes) > 1 or len(changes) == len(found.fits):
        raise InputError(next(iter(changes.values())))
    if changes:  # the others show that the camera stayed
        rest = [each for each in problems if each.name not in changes]
        found = calibrate(rest, may_drift=may_drift, is_check=is_check)
        found.failures.update(changes)
        return found
    for fit in found.fits:
        try:
            check_fit(fit)
        except InputError as error:
            found.failures[fit.problem.name] = str(error)
    found.fits = [fit for fit in found.fits if fit.problem.name not in found.failures]
    return found


def _lead(problems: Sequence[Problem], failures: dict[str, str], *, is_check: bool) -> Fit | None:
    """The first object that determines the shared unknowns by itself.

    If the given values roughly fit some, only those count: the others may be lost or flipped.
    """
    agreeing = [each for each in problems if is_check and given_roughly_fits(each)]
    for problem in sorted(
        agreeing or problems,
        key=lambda p: ("object_offset" in p.free, not p.symmetry.is_trivial, -len(p.estimates)),
    ):
        try:
            check_motion(problem, problem.body.as_trajectory(POSES_FOR_MOTION).poses)
            start = problem.given if agreeing else best_start(problem)
            offered = problem.covered(problem.estimates, start).thinned(5 * FRAMES_FOR_SEARCH)
            shared = shared_unknowns(problem)
            (fit,) = refine([Fit.start(problem, offered, start)], shared, rounds=2)
            check_fitted_motion(fit)
            if not agreeing:
                check_places(fit)
        except InputError as error:
            failures[problem.name] = str(error)
        else:
            return fit
    return None


def _join(problem: Problem, lead: Fit, most: int) -> tuple[Fit, Trajectory]:
    """An object's start and the estimates that are held out, given the camera and the clock."""
    start = lead.solution
    covered = problem.covered(problem.estimates, start).thinned(most)
    require_overlap(len(covered) >= LEAST_FRAMES)
    if problem is not lead.problem:
        few, own = covered.thinned(FRAMES_FOR_SEARCH), {"object_offset"} & {*problem.free}
        start = first_guess(
            problem, few, start._replace(object_offset=problem.given.object_offset), own
        )
        (fit,) = refine([Fit.start(problem, few, start)], (), rounds=2)
        check_fit(fit)
        start = fit.solution
    # Whole stretches are held out, because neighbouring frames share their errors.
    is_held = np.arange(len(covered)) * _BLOCKS // len(covered) % _HELD_OUT_EVERY == 2
    return Fit.start(problem, covered.part(~is_held), start), covered.part(is_held)


def _suspects(problem: Problem, may_drift: bool) -> set[str]:
    suspects = set()
    if (
        may_drift
        and "time_offset" in problem.free
        and np.ptp(problem.estimates.times) >= _SHORTEST_DRIFT
    ):
        suspects.add("time_drift")
    if problem.mount and can_tell_the_mount(problem):
        suspects.add("camera_offset")
    return suspects


def _free_the_clock_of_tf(found: Calibration, suspects: set[str]) -> None:
    """If the arm moves, and either an object does too or the mocap's clock is known."""
    is_given = found.fits[0].solution.tf_shift is not None
    fits = [fit._replace(inliers=fit.offered) for fit in found.fits]
    if not is_given:
        fits = [f._replace(solution=f.solution._replace(tf_shift=f.solution.shift)) for f in fits]
    if any(tells_the_clock(fit, "tf_shift") for fit in fits) and (
        "time_offset" not in found.shared or any(tells_the_clock(fit, "shift") for fit in fits)
    ):
        found.fits = fits
        (found.shared if is_given else suspects).add("tf_time_offset")
    else:
        found.is_tf_clock_open = not is_given


def _fit_with_what_shows(found: Calibration, suspects: set[str]) -> None:
    """All suspects are fitted, and the least evident is dropped until the others are clear."""
    fits, rounds = [fit._replace(has_scale=True) for fit in found.fits], 3
    while True:
        fits = refine(fits, found.shared | suspects, rounds)
        # First the scales, since one that the motion leaves open would hide a wrong mount.
        if unscaled := [
            k for k, f in enumerate(fits) if f.has_scale and _evidence(f, "scale") < _CLEAR
        ]:
            for k in unscaled:
                if fits[k].deviations[PLACES["scale"]].max() > _LOOSEST_SCALE:
                    found.open_scales.append(fits[k].problem.name)
                fits[k] = fits[k]._replace(solution=_without(fits[k], "scale"), has_scale=False)
            continue
        if "camera_offset" in suspects:
            found.mount = fits[0] if is_determined(fits[0], "camera_offset") else None
            free_mount = fits
        doubtful = [n for n in _DROPPED if n in suspects and _evidence(fits[0], n) < _CLEAR]
        if not doubtful:
            break
        suspects.remove(dropped := doubtful[0])
        fits, rounds = [fit._replace(solution=_without(fit, dropped)) for fit in fits], 2
    if found.mount and "camera_offset" not in suspects:  # it is right only as far as was tested
        pairs = zip(fits, free_mount, strict=True)
        fits = [
            a._replace(deviations=np.maximum(a.deviations, b.deviations * (a.deviations > 0)))
            for a, b in pairs
        ]
    found.shared |= suspects
    found.fits = fits


def _find_own_delays(found: Calibration) -> None:
    for fit in found.fits:
        (alone,) = refine([fit], {"time_offset"}, rounds=1)
        delay = float(alone.solution.shift - fit.solution.shift)
        if abs(delay) > max(2 * _CLEAR * alone.deviations[0], _LEAST_DELAY):
            found.own_delays[fit.problem.name] = delay


def _evidence(fit: Fit, name: str) -> float:
    """How many deviations it lies from zero; none if it is harmless or undetermined."""
    solution, reach = fit.solution, 1.0
    if name == "tf_time_offset" and solution.tf_shift is not None:
        apart = abs(solution.tf_shift - solution.shift)
        deviation = fit.deviations[[*PLACES["time_offset"], *PLACES[name]]].sum()
        return float(apart / (deviation + 1e-15)) if apart > _HARMLESS[name] else 0.0
    if name == "time_drift":
        values, reach = np.array([solution.drift]), float(np.ptp(fit.offered.times))
    elif name == "scale":
        values = np.array(solution.scale)
    elif not is_determined(fit, name):
        return 0.0
    else:
        mount = solution.camera_offset
        values = np.append(mount[:3, 3], Rotation.from_matrix(mount[:3, :3]).as_rotvec())
    matters = np.abs(values) * reach > _HARMLESS[name]
    return float(np.max(np.abs(values) / (fit.deviations[PLACES[name]] + 1e-15) * matters))


def _without(fit: Fit, name: str) -> Solution:
    if name == "tf_time_offset":
        return fit.solution._replace(tf_shift=None)
    if name == "camera_offset":
        return fit.solution._replace(camera_offset=np.eye(4))
    if name == "scale":
        return fit.solution._replace(scale=(0.0, 0.0))
    return fit.solution._replace(drift=0.0)
