"""The transforms in closed form, for a known clock offset."""

from collections.abc import Collection

import numpy as np

from ros_adds.calibration.problem import SOUND_SHARE, Problem, Solution
from ros_adds.calibration.trajectory import Trajectory
from ros_adds.geometry.matrices import Floats, angle_between, inverse, lengths
from ros_adds.geometry.symmetry import Symmetry

_ANCHORS = 50


def first_guess(
    problem: Problem, estimates: Trajectory, start: Solution, free: Collection[str]
) -> Solution:
    (bodies, T_camera_root), seen = problem.tracked(estimates, start), estimates.poses
    camera, model, unknown = start.camera_offset, start.object_offset, "camera_offset"
    if T_camera_root is not None:  # seen from the root, the mocap's frame is like a fixed camera
        seen = inverse(T_camera_root) @ camera @ seen
        camera, unknown = inverse(start.world_offset), "world_offset"
    pivot = problem.T_model_pivot
    if unknown in free and not problem.symmetry.is_trivial:
        known = None if "object_offset" in free else (model @ pivot)[:3, 3]
        camera = _camera_from_positions(bodies, (seen @ pivot)[:, :3, 3], known)
    elif unknown in free and "object_offset" in free:
        agreeing = _consistent(bodies, seen)
        camera, model = _solve_both(bodies[agreeing], seen[agreeing])
    elif unknown in free:
        camera = _most_central(bodies @ model @ inverse(seen), Symmetry(), np.eye(4))
    if "object_offset" in free and not (unknown in free and problem.symmetry.is_trivial):
        model = _most_central(inverse(bodies) @ camera @ seen, problem.symmetry, pivot)
    if T_camera_root is not None:
        return start._replace(world_offset=inverse(camera), object_offset=model)
    return start._replace(camera_offset=camera, object_offset=model)


def _camera_from_positions(bodies: Floats, seen: Floats, point: Floats | None) -> Floats:
    """Only the place of one point in a symmetric object is certain. `point` is that in the body."""
    count = len(seen)
    turns = np.einsum("ij,nk->nijk", np.eye(3), seen - seen.mean(axis=0)).reshape(count, 3, 9)
    columns = [
        turns,
        np.broadcast_to(np.eye(3), (count, 3, 3)),
        -bodies[:, :3, :3] if point is None else np.zeros((count, 3, 3)),
    ]
    goal = bodies[:, :3, 3] + (0 if point is None else bodies[:, :3, :3] @ point)
    u, _, v = np.linalg.svd(_robustly(np.concatenate(columns, 2), goal)[:9].reshape(3, 3))
    camera = np.eye(4)
    camera[:3, :3] = u @ np.diag([1, 1, np.linalg.det(u @ v)]) @ v
    camera[:3, 3] = _robustly(np.concatenate(columns[1:], 2), goal - seen @ camera[:3, :3].T)[:3]
    return camera


def _robustly(system: Floats, goal: Floats) -> Floats:
    """Least squares over Nx3 equations, without the frames that fit worst."""
    kept = np.ones(len(goal), bool)
    for _ in range(4):
        rows = system[kept].reshape(-1, system.shape[2])
        found = np.linalg.lstsq(rows, goal[kept].ravel(), rcond=1e-3)[0]
        misfit = lengths(system @ found - goal)
        kept = misfit <= 2 * np.median(misfit)
    return np.asarray(found)


def _consistent(bodies: Floats, seen: Floats) -> np.ndarray:
    """The angle between two frames is the same in both streams, unless one of them is wrong."""
    discord = np.abs(angle_between(bodies[:, None], bodies) - angle_between(seen[:, None], seen))
    anchor = np.quantile(discord, SOUND_SHARE, axis=1).argmin()
    friends = np.argsort(discord[anchor])[: max(int(SOUND_SHARE * len(seen)), 3)]
    misfit = np.quantile(discord[:, friends], 0.75, axis=1)
    return np.asarray(misfit <= 2 * np.quantile(misfit, SOUND_SHARE) + 1e-6)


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
    positions = _robustly(system, goal)  # an outlier may have the right rotation
    model[:3, 3], camera[:3, 3] = positions[:3], positions[3:]
    return camera, model


def _most_central(poses: Floats, symmetry: Symmetry, pivot: Floats) -> Floats:
    places, anchors = (poses @ pivot)[:, :3, 3], poses[:: len(poses) // _ANCHORS + 1]
    apart = [
        symmetry.rotation_errors(np.broadcast_to(each, poses.shape), poses)
        + lengths(places - (each @ pivot)[:3, 3])
        for each in anchors
    ]
    return np.asarray(anchors[np.quantile(apart, SOUND_SHARE, axis=1).argmin()])
