"""Robust joint least squares over the free unknowns."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from ros_adds.calibration.problem import Problem, Solution, Trajectory
from ros_adds.geometry.matrices import Floats

# The parameters: seconds, then metres and radians for each transform.
PLACES = {"time_offset": range(1), "camera_offset": range(1, 7), "object_offset": range(7, 13)}
_TIME_STEP = 0.01  # of the derivative: over a shorter one, the mocap's noise passes for speed
_LEAST_NOISE = 1e-6
_INLIER = 25.0  # squared deviations over six components; Gaussian noise passes 3 times in 10,000


class Fit(NamedTuple):
    solution: Solution
    inliers: Trajectory
    deviations: Floats  # of each parameter, 0 for a fixed one


def refine(problem: Problem, estimates: Trajectory, solution: Solution, rounds: int) -> Fit:
    """Alternates between choosing the inliers with their noise, and fitting them."""
    free = [place for name in problem.free for place in PLACES[name]]
    for done in range(rounds):
        covered = problem.covered(estimates, solution.shift)
        if len(covered) < 10:
            return Fit(solution, covered, np.full(13, np.inf))
        moved, turned = problem.errors(covered, solution)
        # Set by the best third, since up to half of a symmetric object's frames may be flipped.
        near = (moved <= 6 * np.quantile(moved, 0.35) + _LEAST_NOISE) & (
            turned <= 6 * np.quantile(turned, 0.35) + _LEAST_NOISE
        )
        inliers = covered.part(near) if near.sum() >= 10 else covered
        residuals = _residuals(problem.truths(inliers, solution), inliers)
        noise = np.maximum(1.4826 * np.median(np.abs(residuals), axis=0), _LEAST_NOISE)
        noise = np.maximum(noise, noise.reshape(2, 3).max(axis=1).repeat(3) / 10)
        if done:
            inliers = inliers.part(np.sum((residuals / noise) ** 2, axis=1) < _INLIER)
        objective = _Objective(problem, inliers, solution, noise, free)
        result = least_squares(
            objective.residuals,
            np.zeros(len(free)),
            objective.jacobian,
            loss="soft_l1",
            f_scale=2.5,
            x_scale="jac",
            max_nfev=12,
            ftol=1e-5,
        )
        solution = objective.solution(result.x)
    deviations = np.zeros(13)
    deviations[free] = _deviations(objective.jacobian(result.x), result.fun, inliers.times)
    return Fit(solution, inliers, deviations)


class _Objective(NamedTuple):
    problem: Problem
    estimates: Trajectory
    start: Solution
    noise: Floats
    free: list[int]

    def solution(self, values: Floats) -> Solution:
        step = np.zeros(13)
        step[self.free] = values
        shift, camera, model = self.start
        return Solution(shift + step[0], camera @ _motion(step[1:7]), model @ _motion(step[7:]))

    def residuals(self, values: Floats, bodies: Floats | None = None) -> Floats:
        solution = self.solution(values)
        if bodies is None:
            bodies = self.problem.body.at(self.estimates.times + solution.shift)
        return (_residuals(solution.predict(bodies), self.estimates) / self.noise).ravel()

    def jacobian(self, values: Floats) -> Floats:
        bodies = self.problem.body.at(self.estimates.times + self.solution(values).shift)
        here, columns = self.residuals(values, bodies), []
        for place, unit in zip(self.free, np.eye(len(values)), strict=True):
            if place in PLACES["time_offset"]:
                ahead, behind = (self.residuals(values + s * _TIME_STEP * unit) for s in (1, -1))
                columns.append((ahead - behind) / (2 * _TIME_STEP))
            else:
                columns.append((self.residuals(values + 1e-7 * unit, bodies) - here) / 1e-7)
        return np.column_stack(columns)


def _motion(step: Floats) -> Floats:
    motion = np.eye(4)
    motion[:3, 3], motion[:3, :3] = step[:3], Rotation.from_rotvec(step[3:]).as_matrix()
    return motion


def _residuals(truths: Floats, estimates: Trajectory) -> Floats:
    """Position and small rotation in the camera's frame, where depth has a noise of its own."""
    turn = truths[:, :3, :3] @ estimates.poses[:, :3, :3].swapaxes(1, 2)
    axis = (turn[:, [2, 0, 1], [1, 2, 0]] - turn[:, [1, 2, 0], [2, 0, 1]]) / 2
    return np.hstack([truths[:, :3, 3] - estimates.poses[:, :3, 3], axis])


def _deviations(jacobian: Floats, residuals: Floats, times: Floats) -> Floats:
    """The larger of the textbook value and one that lets errors persist for a second."""
    information = jacobian.T @ jacobian
    ridge = 1e-14 * np.trace(information) + 1e-9  # what is undetermined comes out huge
    covariance = np.linalg.inv(information + ridge * np.eye(len(information)))
    pulls = (jacobian * residuals[:, None]).reshape(len(times), 6, -1).sum(axis=1)
    by_second = np.add.reduceat(pulls, np.unique(times.astype(int), return_index=True)[1])
    persistent = np.sum((by_second @ covariance) ** 2, axis=0)
    return np.asarray(np.sqrt(np.maximum(np.abs(np.diag(covariance)), persistent)))
