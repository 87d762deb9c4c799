"""Robust least squares over the objects that share a camera and a clock."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from ros_adds.calibration.problem import SOUND_SHARE, TRANSFORMS, Problem, Solution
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
    "tf_time_offset": range(22, 23),
}
_SHIFT, _DRIFT, _ACROSS, _DEPTH, _TF_SHIFT, _SIZE = 0, 1, 2, 3, 22, 23  # as in PLACES
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).swapaxes(1, 2).reshape(3, 9)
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
    wobble: tuple[float, float] = (0.0, 0.0)  # the deviation of the truth: metres and radians

    @classmethod
    def start(cls, problem: Problem, offered: Trajectory, solution: Solution) -> "Fit":
        return cls(problem, offered, solution, offered.part(slice(0)), np.full(_SIZE, np.inf))


def refine(fits: Sequence[Fit], shared: Collection[str], rounds: int, steps: int = 12) -> list[Fit]:
    """Alternates between choosing the inliers with their noise, and fitting them.

    `shared` names the free unknowns but `object_offset`, of which each problem tells.
    """
    for done in range(rounds):
        if any(len(fit.problem.covered(fit.offered, fit.solution)) < _FEWEST for fit in fits):
            return [Fit.start(fit.problem, fit.offered, fit.solution) for fit in fits]
        objective = _Objective([_term(fit, is_rough=done == 0) for fit in fits], shared)
        values = np.zeros(objective.size)
        if objective.size:
            values = least_squares(
                objective.residuals,
                values,
                objective.jacobian,
                loss="soft_l1",
                f_scale=2.5,
                x_scale="jac",
                max_nfev=steps,
                ftol=1e-4,
            ).x
        fits = [
            fit._replace(solution=term.solution(step), inliers=term.estimates)
            for fit, term, step in zip(fits, objective.terms, objective.steps(values), strict=True)
        ]
    times = np.concatenate([fit.inliers.times.repeat(6) for fit in fits])
    jacobian = objective.jacobian(values)
    covariances = _covariances(jacobian, objective.residuals(values), times)
    spread = objective.steps(np.sqrt(np.abs(covariances.diagonal(axis1=1, axis2=2)).max(axis=0)))
    wobbles = objective.wobbles(jacobian, covariances)
    return [
        fit._replace(deviations=own, wobble=wobble)
        for fit, own, wobble in zip(fits, spread, wobbles, strict=True)
    ]


def linearised(fit: Fit, frames: Trajectory) -> tuple[Floats, Floats]:
    """Nx6 residuals in metres and radians, and their derivatives by every parameter."""
    term = _Term(fit.problem, fit.problem.unflipped(frames, fit.solution), fit.solution, np.ones(6))
    return term.residuals(np.zeros(_SIZE)), term.derivatives(np.zeros(_SIZE), range(_SIZE))


def evened(noise: Floats) -> Floats:
    """So that no axis of position, or of rotation, weighs over ten times as much as another."""
    return np.maximum(noise, noise.reshape(2, 3).max(axis=1).repeat(3) / 10)


class _Term(NamedTuple):
    """One object's share of the objective."""

    problem: Problem
    estimates: Trajectory
    start: Solution
    noise: Floats
    has_scale: bool = False

    def solution(self, step: Floats) -> Solution:
        start, pivot = self.start, self.problem.T_model_pivot
        camera, world, model = (step[PLACES[name]] for name in TRANSFORMS)
        return Solution(
            start.shift + step[_SHIFT],
            _moved(start.camera_offset, camera),
            _moved(start.world_offset, world),
            _moved(start.object_offset @ pivot, model) @ self.problem.T_pivot_model,
            start.drift + step[_DRIFT],
            (start.scale[0] + step[_ACROSS], start.scale[1] + step[_DEPTH]),
            None if start.tf_shift is None else start.tf_shift + step[_TF_SHIFT],
        )

    def residuals(self, step: Floats) -> Floats:
        """Position and small rotation in the camera's frame, where depth has a noise of its own."""
        problem, solution = self.problem, self.solution(step)
        truths = problem.truths(self.estimates, solution)
        seen = self.estimates.poses
        if not problem.symmetry.is_trivial:
            truths, seen = truths @ problem.T_model_pivot, seen @ problem.T_model_pivot
        if problem.symmetry.continuous:
            axis = np.cross(seen[:, :3, 2], truths[:, :3, 2])
        else:
            turn = truths[:, :3, :3] @ seen[:, :3, :3].swapaxes(1, 2)
            axis = (turn[:, [2, 0, 1], [1, 2, 0]] - turn[:, [1, 2, 0], [2, 0, 1]]) / 2
        return np.asarray(np.hstack([truths[:, :3, 3] - seen[:, :3, 3], axis]) / self.noise)

    def derivatives(self, step: Floats, places: Sequence[int]) -> Floats:
        """Nx6 for each place. A transform's are those of a further small motion of it."""
        found, units = self._by_geometry(self.solution(step)), np.eye(_SIZE)
        for place in {_SHIFT, _TF_SHIFT} & {*places}:
            ahead, behind = (self.residuals(step + s * _TIME_STEP * units[place]) for s in (1, -1))
            found[:, :, place] = (ahead - behind) / (2 * _TIME_STEP)
        elapsed = self.estimates.times - self.problem.reference
        found[:, :, _DRIFT] = found[:, :, _SHIFT] * elapsed[:, None]
        return found[:, :, places]

    def _by_geometry(self, solution: Solution) -> Floats:
        problem, pivot = self.problem, self.problem.T_model_pivot
        tracked = problem.tracked(self.estimates, solution)
        models = tracked.predict(solution._replace(scale=(0.0, 0.0)))
        truths, seen = models @ pivot, self.estimates.poses @ pivot
        if problem.symmetry.continuous:
            ours, theirs = truths[:, :3, 2:3], seen[:, :3, 2:3]
            turn, share = ours @ theirs.swapaxes(1, 2), 1.0
        else:
            turn, share = truths[:, :3, :3] @ seen[:, :3, :3].swapaxes(1, 2), 0.5
        by_turn = share * (turn.trace(axis1=1, axis2=2)[:, None, None] * np.eye(3) - turn)
        origins, scale = models[:, :3, 3], np.array(solution.scale)[[0, 0, 1]]
        # Each transform moves the truth about a frame of its own, here as the camera sees that.
        frames = {"camera_offset": (-1, np.eye(4)[None]), "object_offset": (1, truths)}
        if tracked.T_camera_root is not None:
            root = inverse(solution.camera_offset) @ tracked.T_camera_root
            frames["world_offset"] = 1, root @ solution.world_offset
        found = np.zeros((len(seen), 6, _SIZE))
        found[:, :2, _ACROSS], found[:, 2, _DEPTH] = origins[:, :2], origins[:, 2]
        for name, (sign, frame) in frames.items():
            axes, at, first = sign * frame[:, :3, :3], frame[:, :3, 3], PLACES[name][0]
            levers = _crossing(at - truths[:, :3, 3]) + scale[:, None] * _crossing(at - origins)
            found[:, :3, first : first + 3] = (1 + scale[:, None]) * axes
            found[:, :3, first + 3 : first + 6] = levers @ axes
            found[:, 3:, first + 3 : first + 6] = by_turn @ axes
        return np.asarray(found / self.noise[:, None])


def _crossing(vectors: Floats) -> Floats:
    """The matrices that take the cross product with each."""
    return np.asarray(vectors @ _CROSS).reshape(-1, 3, 3)


def _term(fit: Fit, *, is_rough: bool) -> _Term:
    problem, solution = fit.problem, fit.solution
    covered = problem.unflipped(problem.covered(fit.offered, solution), solution)
    errors = np.column_stack(problem.errors(covered, solution))
    near = (errors <= 6 * np.quantile(errors, SOUND_SHARE, axis=0) + _LEAST_NOISE).all(axis=1)
    inliers = covered.part(near) if near.sum() >= _FEWEST else covered
    residuals = _Term(problem, inliers, solution, np.ones(6)).residuals(np.zeros(_SIZE))
    noise = evened(np.maximum(1.4826 * np.median(np.abs(residuals), axis=0), _LEAST_NOISE))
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
            own = term.derivatives(step, [*columns])
            blocks[-1][:, [*columns.values()]] = own.reshape(len(blocks[-1]), len(columns))
        return np.concatenate(blocks)

    def wobbles(self, jacobian: Floats, covariances: Floats) -> Iterator[tuple[float, float]]:
        """Through the covariance, because the errors of the two transforms mostly cancel."""
        blocks = np.split(jacobian, np.cumsum([6 * len(term.estimates) for term in self.terms]))
        for term, columns, block in zip(self.terms, self._columns, blocks[:-1], strict=True):
            rows = block.reshape(len(term.estimates), 6, self.size) * term.noise[:, None]
            if term.has_scale:  # which is not written
                rows[:, :, [columns[place] for place in PLACES["scale"]]] = 0
            metres, radians = (
                np.sqrt(np.abs((part @ covariances[:, None] * part).sum(axis=(1, 2, 3))).max())
                / np.sqrt(max(len(rows), 1))
                for part in (rows[:, :3], rows[:, 3:])
            )
            yield float(metres), float(radians)


def _moved(pose: Floats, step: Floats) -> Floats:
    """By a translation and a rotation vector, in plain numbers for speed."""
    a, b, c, x, y, z = step.tolist()
    if not (a or b or c or x or y or z):
        return pose
    angle = math.hypot(x, y, z)
    s, k = (math.sin(angle) / angle, 2 * (math.sin(angle / 2) / angle) ** 2) if angle else (1, 0.5)
    motion = [
        [1 - k * (y * y + z * z), k * x * y - s * z, k * x * z + s * y, a],
        [k * x * y + s * z, 1 - k * (x * x + z * z), k * y * z - s * x, b],
        [k * x * z - s * y, k * y * z + s * x, 1 - k * (x * x + y * y), c],
        [0, 0, 0, 1],
    ]
    return np.asarray(pose @ np.array(motion))


def _covariances(jacobian: Floats, residuals: Floats, times: Floats) -> Floats:
    """The textbook one, and those of jackknives over stretches of time. The largest counts."""
    sizes = np.linalg.norm(jacobian, axis=0) + 1e-9
    scaled = jacobian / sizes
    information = scaled.T @ scaled + 1e-13 * np.eye(len(sizes))  # the undetermined comes out huge
    covariances = [np.linalg.inv(information)]
    for count in _STRETCHES:
        changes = []
        for rows in np.array_split(np.argsort(times, kind="stable"), count):
            own = scaled[rows]
            rest = information - _LEFT_OUT * own.T @ own
            changes.append(np.linalg.solve(rest, own.T @ residuals[rows]))
        apart = changes - np.mean(changes, axis=0)
        covariances.append(_MARGIN**2 * (count - 1) / count * apart.T @ apart)
    return np.asarray(covariances / np.outer(sizes, sizes))
