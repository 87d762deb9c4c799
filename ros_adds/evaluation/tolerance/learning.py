"""Fits a tolerance, tests it on grasps that the fit has not seen, and refuses a baseless one."""

from typing import NamedTuple

import numpy as np
from scipy.special import bdtr

from ros_adds.errors import InputError
from ros_adds.evaluation.tolerance.fit import Tolerance, fit_tolerance
from ros_adds.evaluation.tolerance.grasps import Flags, Grasps, Tally

FEWEST = 15
_FEWEST_INSIDE = 3
_FOLDS = 10
_CHANCE = 0.05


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
    validated = Tally.of(_held_out(grasps, success), grasps.worked)
    if (
        inside.both < _FEWEST_INSIDE
        or inside.both < success * inside.accepted - 1
        or bdtr(validated.both, validated.accepted, success) < _CHANCE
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


def _held_out(grasps: Grasps, success: float) -> Flags:
    # Dealt out in turn, so that each fold has its share of the failures.
    folds = np.argsort(np.argsort(grasps.worked, kind="stable")) % _FOLDS
    accepted = np.zeros(len(grasps), bool)
    for fold in range(_FOLDS):
        if (rest := grasps.part(folds != fold)).worked.any():
            own = folds == fold
            accepted[own] = fit_tolerance(rest, success).accepts(grasps.part(own))
    return accepted
