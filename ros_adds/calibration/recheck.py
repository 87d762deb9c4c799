"""Checks a given calibration, and replaces it only with one that is better for every object."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ros_adds.calibration.fit import Fit
from ros_adds.calibration.problem import SOUND_SHARE, Problem, Solution
from ros_adds.calibration.refusals import GOOD_MOTION, LEAST_FRAMES
from ros_adds.calibration.solve import Calibration, calibrate
from ros_adds.calibration.trajectory import Trajectory
from ros_adds.errors import InputError
from ros_adds.geometry.matrices import Floats

# What is trusted, in turn, until the motion determines the rest.
_TRUSTED = [set(), {"object_offset"}, {"time_offset"}, {"time_offset", "object_offset"}]
_AS_WELL = 1.1
_LOST = 0.03  # the share of frames that chance does not explain
_HARMLESS = np.array([0.0003, np.radians(0.1)])
_BIAS = np.array([0.002, np.radians(1)])  # of an estimator, which few views do not average out


def recheck(problems: Sequence[Problem]) -> Calibration:
    unknowns, lost = problems[0].free, list[str]()
    for trusted in (each for each in _TRUSTED if each < {*unknowns}):
        free = tuple(name for name in unknowns if name not in trusted)
        found = calibrate([replace(p, free=free) for p in problems], may_drift=True, is_check=True)
        if not found.fits:
            continue
        if all(map(_given_fits_as_well, found.fits)):
            found.is_confirmed = True
            found.shared &= {*unknowns, "tf_time_offset"}
            found.fits = [_as_given(fit) for fit in found.fits]
            return found
        if not (lost := [p.name for p in problems if _is_lost(p, found.fits)]):
            return found
    if lost:
        raise InputError(
            f"The given calibration fits frames of {', '.join(lost)} that a new one would not, so "
            "nothing is written. The estimator may have been stuck, or the set-up changed during "
            f"the recording. {GOOD_MOTION}"
        )
    return found


def _as_given(fit: Fit) -> Fit:
    """With the error of scale only if that helps, since it may belong to the new values."""
    plain = fit.problem.given
    scaled = plain._replace(scale=fit.solution.scale)
    before, after = (fit.problem.errors(fit.inliers, each)[0].mean() for each in (plain, scaled))
    has_scale = bool(after < before)
    return fit._replace(solution=scaled if has_scale else plain, has_scale=has_scale)


def _errors(problem: Problem, frames: Trajectory, solution: Solution) -> Floats:
    return np.column_stack(problem.errors(frames, solution))


def _given_fits_as_well(fit: Fit) -> bool:
    given = _as_given(fit).solution
    frames = fit.problem.covered(fit.inliers, given)
    if len(frames) < len(fit.inliers) / 2:
        return False
    old, new = (_errors(fit.problem, frames, s).mean(axis=0) for s in (given, fit.solution))
    slack = _HARMLESS if "object_offset" in fit.problem.free else _BIAS
    return bool((old <= _AS_WELL * new + slack).all())


def _is_lost(problem: Problem, fits: Sequence[Fit]) -> bool:
    """Whether many frames are right by the given values, and far off by the new ones."""
    own = next((fit for fit in fits if fit.problem.name == problem.name), None)
    # An object that is left out keeps its offset, which then meets the new camera and clock.
    kept = fits[0].solution._replace(object_offset=problem.given.object_offset, scale=(0.0, 0.0))
    new = own.solution if own else kept
    frames = problem.covered(problem.covered(problem.estimates, problem.given), new)
    if not len(frames):
        return False
    before, after = (_errors(problem, frames, each) for each in (problem.given, new))
    usual = _HARMLESS + np.quantile([before, after], SOUND_SHARE, axis=1).min(axis=0)
    is_lost = (before < 2 * usual).all(axis=1) & (after > 4 * usual).any(axis=1)
    return bool(is_lost.sum() >= max(LEAST_FRAMES / 2, _LOST * len(frames)))
