"""A calibration from start to end, checked on a part of the recording that it did not fit."""

from dataclasses import dataclass

import numpy as np

from ros_adds.calibration.clocks import candidate_shifts
from ros_adds.calibration.first_guess import first_guess
from ros_adds.calibration.fit import Fit, refine
from ros_adds.calibration.problem import Problem, Solution, Trajectory
from ros_adds.calibration.refusals import GOOD_MOTION, LEAST_FRAMES, check_fit, check_motion
from ros_adds.errors import InputError

_FRAMES_FOR_SEARCH = 200
_FRAMES_FOR_FIT = 10_000
_BLOCKS, _HELD_OUT_EVERY = 25, 5
_DISTINCT_SHIFT = 0.2


@dataclass(frozen=True)
class Calibration:
    problem: Problem
    fit: Fit
    fitted: int  # estimates offered to the fit, outliers included
    held_out: Trajectory

    @property
    def time_offset(self) -> float:
        return float(self.fit.solution.shift - self.problem.shift_of(0))


def calibrate(problem: Problem) -> Calibration:
    check_motion(problem.body.poses, problem.free)
    start = _best_start(problem)
    covered = problem.covered(problem.estimates, start.shift).thinned(_FRAMES_FOR_FIT)
    # Whole stretches are held out, because neighbouring frames share their errors.
    is_held = np.arange(len(covered)) * _BLOCKS // len(covered) % _HELD_OUT_EVERY == 2
    fit = refine(problem, covered.part(~is_held), start, rounds=4)
    check_fit(problem, fit)
    return Calibration(problem, fit, int((~is_held).sum()), covered.part(is_held))


def _best_start(problem: Problem) -> Solution:
    shifts, same_clock = [problem.given.shift], problem.shift_of(0)
    if "time_offset" in problem.free:
        shifts = [same_clock, *candidate_shifts(problem.body, problem.estimates)]
    tried: list[tuple[float, Solution]] = []
    for index, shift in enumerate(shifts):
        covered = problem.covered(problem.estimates, shift)
        is_repeat = any(abs(shift - other) < 0.05 for other in shifts[:index])
        if len(covered) < LEAST_FRAMES or is_repeat:
            continue
        few = covered.thinned(_FRAMES_FOR_SEARCH)
        fit = refine(problem, few, first_guess(problem, few, shift), rounds=2)
        if len(problem.covered(problem.estimates, fit.solution.shift)) >= LEAST_FRAMES:
            moved, turned = (np.quantile(each, 0.35) for each in problem.errors(few, fit.solution))
            # On the same motion, a short overlap is easier to fit than a long one.
            tried.append(((moved + 1e-4) * (turned + 1e-3) / np.sqrt(len(covered)), fit.solution))
    if not tried:
        raise InputError(
            f"Fewer than {LEAST_FRAMES} estimates have ground truth at their time. Check "
            f"`time_offset` and `max_gap`. {GOOD_MOTION}"
        )
    cost, best = min(tried, key=lambda each: each[0])
    rivals = [solution for other, solution in tried if other < 1.5 * cost]
    if all(abs(rival.shift - best.shift) < _DISTINCT_SHIFT for rival in rivals):
        return best
    check_fit(problem, refine(problem, problem.estimates.thinned(_FRAMES_FOR_FIT), best, rounds=2))
    nearest = min(rivals, key=lambda rival: abs(rival.shift - same_clock))
    if abs(nearest.shift - same_clock) > 0.5:
        raise InputError(
            "The motion repeats itself, so several clock offsets fit it. Give `time_offset`, or "
            "record irregular motion."
        )
    return nearest
