"""Robust least squares over the objects that share a camera and a clock."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from ros_adds.calibration.problem import Problem, Solution, Tracked
from ros_adds.calibration.trajectory import Trajectory
from ros_adds.geometry.matrices import Floats, inverse

# The parameters: seconds, ratios, and then metres and radians for each transform.
PLACES = {
    "time_offset": range(1),
    "time_drift": range(1, 2),
    "scale": range(2, 4),
    "camera_offset": range(4, 10),
    "world_offset": range(10, 16),
    "object_offset": range(16, 22),
}
_SIZE = 22
_TIME_STEP = 0.01  # of the derivative: over a shorter one, the mocap's noise passes for speed
_LEAST_NOISE = 1e-6
_INLIER = 25.0  # squared deviations over six components; Gaussian noise passes 3 times in 10,000
_FEWEST = 10
_STRETCHES = (6, 15)  # of the jackknife: long ones see slow errors, and short ones are steadier
_MARGIN = 1.15  # since so few stretches give only a rough value
_LEFT_OUT = 0.9  # of a stretch, since one may hold all the motion


class Fit(NamedTuple):
    """Of one object. All but `object_offset` is the same for those that were fitted with it."""

    problem: Problem
    offered: Trajectory  # the estimates to fit, outliers included
    solution: Solution
    inliers: Trajectory
    deviations: Floats  # of each parameter, 0 for a fixed one
    has_scale: bool = False  # whether the error of scale, which is its own too, is free

    @classmethod
    def start(cls, problem: Problem, offered: Trajectory, solution: Solution) -> "Fit":
        return cls(problem, offered, solution, offered.part(slice(0)), np.full(_SIZE, np.inf))


def refine(fits: Sequence[Fit], shared: Collection[str], rounds: int) -> list[Fit]:
    """Alternates between choosing the inliers with their noise, and fitting them.

    `shared` names the free unknowns but `object_offset`, of which each problem tells.
    """
    for done in range(rounds):
        if any(len(fit.problem.covered(fit.offered, fit.solution)) < _FEWEST for fit in fits):
            return [Fit.start(*fit[:3]) for fit in fits]
        objective = _Objective([_term(fit, is_rough=not done) for fit in fits], shared)
        values = np.zeros(objective.size)
        if objective.size:
            values = least_squares(
                objective.residuals,
                values,
                objective.jacobian,
                loss="soft_l1",
                f_scale=2.5,
                x_scale="jac",
                max_nfev=12,
                ftol=1e-5,
            ).x
        fits = [
            fit._replace(solution=term.solution(step), inliers=term.estimates)
            for fit, term, step in zip(fits, objective.terms, objective.steps(values), strict=True)
        ]
    times = np.concatenate([fit.inliers.times.repeat(6) for fit in fits])
    spread = objective.steps(
        _deviations(objective.jacobian(values), objective.residuals(values), times)
    )
    return [fit._replace(deviations=own) for fit, own in zip(fits, spread, strict=True)]


class _Term(NamedTuple):
    """One object's share of the objective."""

    problem: Problem
    estimates: Trajectory
    start: Solution
    noise: Floats
    has_scale: bool = False

    def solution(self, step: Floats) -> Solution:
        start, pivot = self.start, self.problem.T_model_pivot
        return Solution(
            start.shift + step[0],
            start.camera_offset @ _motion(step[4:10]),
            start.world_offset @ _motion(step[10:16]),
            start.object_offset @ pivot @ _motion(step[16:]) @ inverse(pivot),
            start.drift + step[1],
            (start.scale[0] + step[2], start.scale[1] + step[3]),
        )

    def residuals(self, step: Floats, tracked: Tracked | None = None) -> Floats:
        """Position and small rotation in the camera's frame, where depth has a noise of its own."""
        problem, solution = self.problem, self.solution(step)
        truths = (tracked or problem.tracked(self.estimates, solution)).predict(solution)
        seen = self.estimates.poses
        if not problem.symmetry.is_trivial:
            truths, seen = truths @ problem.T_model_pivot, seen @ problem.T_model_pivot
        if problem.symmetry.continuous:
            axis = np.cross(seen[:, :3, 2], truths[:, :3, 2])
        else:
            turn = truths[:, :3, :3] @ seen[:, :3, :3].swapaxes(1, 2)
            axis = (turn[:, [2, 0, 1], [1, 2, 0]] - turn[:, [1, 2, 0], [2, 0, 1]]) / 2
        return np.asarray(np.hstack([truths[:, :3, 3] - seen[:, :3, 3], axis]) / self.noise)

    def derivatives(self, step: Floats, places: Sequence[int]) -> list[Floats]:
        tracked, units = self.problem.tracked(self.estimates, self.solution(step)), np.eye(_SIZE)
        here = self.residuals(step, tracked)
        by_place = {
            place: (self.residuals(step + 1e-7 * units[place], tracked) - here) / 1e-7
            for place in places
            if place > 1
        }
        if len(by_place) < len(places):
            ahead, behind = (self.residuals(step + s * _TIME_STEP * units[0]) for s in (1, -1))
            by_place[0] = (ahead - behind) / (2 * _TIME_STEP)
            by_place[1] = by_place[0] * (self.estimates.times - self.problem.reference)[:, None]
        return [by_place[place].ravel() for place in places]


def _term(fit: Fit, *, is_rough: bool) -> _Term:
    problem, solution = fit.problem, fit.solution
    covered = problem.unflipped(problem.covered(fit.offered, solution), solution)
    moved, turned = problem.errors(covered, solution)
    # Set by the best third, since up to half of the frames may be flipped.
    near = (moved <= 6 * np.quantile(moved, 0.35) + _LEAST_NOISE) & (
        turned <= 6 * np.quantile(turned, 0.35) + _LEAST_NOISE
    )
    inliers = covered.part(near) if near.sum() >= _FEWEST else covered
    residuals = _Term(problem, inliers, solution, np.ones(6)).residuals(np.zeros(_SIZE))
    noise = np.maximum(1.4826 * np.median(np.abs(residuals), axis=0), _LEAST_NOISE)
    noise = np.maximum(noise, noise.reshape(2, 3).max(axis=1).repeat(3) / 10)
    if not is_rough:
        inliers = inliers.part(np.sum((residuals / noise) ** 2, axis=1) < _INLIER)
    return _Term(problem, inliers, solution, noise, fit.has_scale)


class _Objective:
    def __init__(self, terms: list[_Term], shared: Collection[str]) -> None:
        self.terms = terms
        common = [place for name in PLACES if name in shared for place in PLACES[name]]
        self.size = len(common)
        self._columns: list[dict[int, int]] = []  # for each term, by the parameter's place
        for term in terms:
            own = list(PLACES["object_offset"]) if "object_offset" in term.problem.free else []
            own = own[:5] if term.problem.symmetry.continuous else own  # no turn about its axis
            if term.has_scale:
                own += PLACES["scale"]
            columns = [*range(len(common)), *range(self.size, self.size + len(own))]
            self._columns.append(dict(zip(common + own, columns, strict=True)))
            self.size += len(own)

    def steps(self, values: Floats) -> list[Floats]:
        steps = np.zeros((len(self.terms), _SIZE))
        for step, columns in zip(steps, self._columns, strict=True):
            step[list(columns)] = values[list(columns.values())]
        return list(steps)

    def residuals(self, values: Floats) -> Floats:
        return np.concatenate(list(map(_Term.residuals, self.terms, self.steps(values)))).ravel()

    def jacobian(self, values: Floats) -> Floats:
        blocks = []
        for term, step, columns in zip(self.terms, self.steps(values), self._columns, strict=True):
            blocks.append(np.zeros((6 * len(term.estimates), self.size)))
            for column, own in zip(
                columns.values(), term.derivatives(step, [*columns]), strict=True
            ):
                blocks[-1][:, column] = own
        return np.concatenate(blocks)


def _motion(step: Floats) -> Floats:
    motion = np.eye(4)
    if step.any():
        motion[:3, 3], motion[:3, :3] = step[:3], Rotation.from_rotvec(step[3:]).as_matrix()
    return motion


def _deviations(jacobian: Floats, residuals: Floats, times: Floats) -> Floats:
    """A jackknife over stretches of the rows' times, and at least the textbook value."""
    sizes = np.linalg.norm(jacobian, axis=0) + 1e-9
    scaled = jacobian / sizes
    information = scaled.T @ scaled + 1e-13 * np.eye(len(sizes))  # the undetermined comes out huge
    variances = [np.abs(np.diag(np.linalg.inv(information)))]
    for count in _STRETCHES:
        changes = [
            np.linalg.solve(information - _LEFT_OUT * own.T @ own, own.T @ residuals[rows])
            for rows in np.array_split(np.argsort(times, kind="stable"), count)
            for own in [scaled[rows]]
        ]
        variances.append(_MARGIN**2 * (count - 1) * np.var(changes, axis=0))
    return np.asarray(np.sqrt(np.max(variances, axis=0)) / sizes)
