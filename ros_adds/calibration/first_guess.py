"""The two transforms in closed form, for a known clock offset."""

import numpy as np

from ros_adds.calibration.problem import Problem, Solution, Trajectory
from ros_adds.geometry.matrices import Floats, angle_between, lengths

_TRUSTED = 0.35  # the share of estimates that must be neither outliers nor flipped


def first_guess(problem: Problem, estimates: Trajectory, shift: float) -> Solution:
    bodies, seen = problem.body.at(estimates.times + shift), estimates.poses
    _, camera, model = problem.given
    if {"camera_offset", "object_offset"} <= set(problem.free):
        agreeing = _consistent(bodies, seen)
        camera, model = _solve_both(bodies[agreeing], seen[agreeing])
    elif "camera_offset" in problem.free:
        camera = _most_central(bodies @ model @ np.linalg.inv(seen))
    elif "object_offset" in problem.free:
        model = _most_central(np.linalg.inv(bodies) @ camera @ seen)
    return Solution(shift, camera, model)


def _consistent(bodies: Floats, seen: Floats) -> np.ndarray:
    """The angle between two frames is the same in both streams, unless one of them is wrong."""
    discord = np.abs(angle_between(bodies[:, None], bodies) - angle_between(seen[:, None], seen))
    anchor = np.quantile(discord, _TRUSTED, axis=1).argmin()
    friends = np.argsort(discord[anchor])[: max(int(_TRUSTED * len(seen)), 3)]
    misfit = np.quantile(discord[:, friends], 0.75, axis=1)
    return np.asarray(misfit <= 2 * np.quantile(misfit, _TRUSTED) + 1e-6)


def _solve_both(bodies: Floats, seen: Floats) -> tuple[Floats, Floats]:
    """Shah's Kronecker solution (2013) for the rotations, then least squares for the positions."""
    kronecker = np.einsum("nij,nkl->ikjl", bodies[:, :3, :3], seen[:, :3, :3]).reshape(9, 9)
    left, _, right = np.linalg.svd(kronecker)
    camera, model = np.eye(4), np.eye(4)
    for pose, vector in ((camera, left[:, 0]), (model, right[0])):
        u, _, v = np.linalg.svd(vector.reshape(3, 3))
        pose[:3, :3] = u @ v * np.linalg.det(u @ v)
    system = np.concatenate([bodies[:, :3, :3], np.broadcast_to(-np.eye(3), (len(seen), 3, 3))], 2)
    goal = seen[:, :3, 3] @ camera[:3, :3].T - bodies[:, :3, 3]
    kept = np.ones(len(seen), bool)
    for _ in range(3):  # an outlier may have the right rotation
        positions = np.linalg.lstsq(system[kept].reshape(-1, 6), goal[kept].ravel(), rcond=1e-3)[0]
        misfit = lengths(system @ positions - goal)
        kept = misfit <= 2 * np.median(misfit)
    model[:3, 3], camera[:3, 3] = positions[:3], positions[3:]
    return camera, model


def _most_central(poses: Floats) -> Floats:
    apart = angle_between(poses[:, None], poses) + lengths(poses[:, None, :3, 3] - poses[:, :3, 3])
    return np.asarray(poses[np.quantile(apart, _TRUSTED, axis=1).argmin()])
