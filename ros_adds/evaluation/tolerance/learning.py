"""Fits a tolerance, tests it on grasps that the fit has not seen, and refuses a baseless one."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtr
from scipy.stats import mannwhitneyu

from ros_adds.errors import InputError
from ros_adds.evaluation.tolerance.fit import Tolerance, fit_tolerance
from ros_adds.evaluation.tolerance.grasps import Flags, Grasps, Tally
from ros_adds.geometry.matrices import Floats

FEWEST = 15
_FEWEST_INSIDE = 3
_FOLDS = 10
_CHANCE, _SLIM_CHANCE = 0.05, 0.005
_MANY = 50  # with fewer grasps, even a real effect seldom shows at the slim chance


class Learned(NamedTuple):
    grasps: Grasps
    tolerance: Tolerance
    validated: Tally  # each grasp judged by a fit without it


def learn(grasps: Grasps, success: float) -> Learned:
    count = len(grasps)
    if count < FEWEST:
        raise InputError(
            f"{count} grasps are too few. Try at least {FEWEST}, and better 30 or more."
        )
    if not grasps.worked.any():
        raise InputError(
            f"None of the {count} grasps worked, so nothing shows what the gripper tolerates. "
            "Check the column `success`, and try grasps on better poses."
        )
    tolerance = fit_tolerance(grasps, success)
    inside = Tally.of(tolerance.accepts(grasps), grasps.worked)
    errors = _held_out(grasps, success)
    validated = Tally.of(grasps.correct & (errors < 1), grasps.worked)
    chance = _CHANCE if validated.reaches(success) or count < _MANY else _SLIM_CHANCE
    if (
        inside.both < _FEWEST_INSIDE
        or inside.both < success * inside.accepted - 1
        or bdtr(validated.both, validated.accepted, success) < _CHANCE
        or (grasps.worked.mean() < success and _luck(errors, grasps.worked) > chance)
        or (grasps.worked.all() and (count + 1) / (count + 2) < success)  # the rule of succession
    ):
        raise InputError(
            f"The grasps show no range of errors in which they work with a probability of "
            f"{success:g}: {inside.working} of {count} worked, and {inside.both} of the "
            f"{inside.accepted} correct poses inside the best fit ({validated.both} of "
            f"{validated.accepted} in cross-validation). Try more grasps on good poses, look for "
            "another cause of the failures, or lower --success."
        )
    return Learned(grasps, tolerance, validated)


def _luck(errors: Floats, worked: Flags) -> float:
    """The p-value of working grasps having smaller errors. A fit finds a cluster even in noise."""
    return float(mannwhitneyu(errors[worked], errors[~worked], alternative="less").pvalue)


def _held_out(grasps: Grasps, success: float) -> Floats:
    """Each grasp's error under a fit that has not seen it."""
    # Dealt out in turn, so that each fold has its share of the failures.
    folds = np.argsort(np.argsort(grasps.worked, kind="stable")) % _FOLDS
    errors = np.full(len(grasps), np.inf)
    for fold in range(_FOLDS):
        if (rest := grasps.part(folds != fold)).worked.any():
            own = folds == fold
            errors[own] = fit_tolerance(rest, success).errors(grasps.part(own))
    return errors
