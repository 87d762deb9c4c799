"""A solution to start from, found with one object and no first guess."""

from dataclasses import replace

import numpy as np

from ros_adds.calibration.clocks import candidate_shifts
from ros_adds.calibration.first_guess import first_guess
from ros_adds.calibration.fit import Fit, refine
from ros_adds.calibration.problem import SOUND_SHARE, Problem, Solution
from ros_adds.calibration.refusals import GOOD_MOTION, LEAST_FRAMES, POSES_FOR_MOTION, check_fit
from ros_adds.errors import InputError
from ros_adds.geometry.matrices import inverse

FRAMES_FOR_SEARCH = 200
_DISTINCT_SHIFT = 0.2


def shared_unknowns(problem: Problem) -> set[str]:
    return set(problem.free) - {"object_offset"}


def require_overlap(is_enough: bool) -> None:
    if not is_enough:
        raise InputError(
            f"Fewer than {LEAST_FRAMES} estimates have ground truth at their time. Check "
            f"`time_offset` and `max_gap`. {GOOD_MOTION}"
        )


def given_roughly_fits(problem: Problem) -> bool:
    few = problem.covered(problem.estimates, problem.given).thinned(FRAMES_FOR_SEARCH)
    try:
        check_fit(*refine([Fit.start(replace(problem, free=()), few, problem.given)], (), rounds=2))
    except InputError:
        return False
    return True


def best_start(problem: Problem) -> Solution:
    shifts, same_clock, shared = _shifts(problem), problem.shift_of(0), shared_unknowns(problem)
    tried: list[tuple[float, Fit]] = []
    for index, shift in enumerate(shifts):
        start = problem.given._replace(shift=shift)
        covered = problem.covered(problem.estimates, start)
        if len(covered) < LEAST_FRAMES or any(abs(shift - s) < 0.05 for s in shifts[:index]):
            continue
        few = covered.thinned(FRAMES_FOR_SEARCH)
        start = first_guess(problem, few, start, problem.free)
        # Few steps, since most candidates are wrong and would use up any number.
        (fit,) = refine([Fit.start(problem, few, start)], shared, rounds=2, steps=4)
        if len(problem.covered(problem.estimates, fit.solution)) >= LEAST_FRAMES:
            moved, turned = np.quantile(problem.errors(few, fit.solution), SOUND_SHARE, axis=1)
            # On the same motion, a short overlap is easier to fit than a long one.
            tried.append(((moved + 1e-4) * (turned + 1e-3) / np.sqrt(len(covered)), fit))
    require_overlap(bool(tried))
    cost, best = min(tried, key=lambda each: each[0])
    rivals = [fit.solution for other, fit in tried if other < 1.5 * cost]
    if all(abs(rival.shift - best.solution.shift) < _DISTINCT_SHIFT for rival in rivals):
        return best.solution
    check_fit(*refine([best], shared, rounds=2))
    nearest = min(rivals, key=lambda rival: abs(rival.shift - same_clock))
    if abs(nearest.shift - same_clock) > 0.5:
        raise InputError(
            "The motion repeats itself, so several clock offsets fit it. Give `time_offset`, or "
            "record irregular motion."
        )
    return nearest


def _shifts(problem: Problem) -> list[float]:
    if "time_offset" not in problem.free:
        return [problem.given.shift]
    seen = replace(problem.estimates, poses=problem.estimates.poses @ problem.T_model_pivot)
    # Speeds are taken over a third of a second, so 50 poses a second are plenty.
    most = max(POSES_FOR_MOTION, round(50 * np.ptp(problem.body.times)))
    motions = [problem.body.as_trajectory(most)]
    if problem.carrier:  # how the two move against each other is not yet known
        carrier = problem.carrier.as_trajectory(most)
        motions.append(replace(carrier, poses=inverse(carrier.poses)))
    found = [shift for motion in motions for shift in candidate_shifts(motion, seen)]
    return [problem.shift_of(0), problem.given.shift, *found]
