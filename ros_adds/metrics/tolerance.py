"""What a gripper tolerates: an ellipsoid of errors, seen from the true grasp pose."""

from collections.abc import Iterator, Sequence

import numpy as np

from ros_adds.geometry.matrices import Floats, inverse, lengths, matrix
from ros_adds.geometry.pose import Pose
from ros_adds.geometry.symmetry import Symmetry

_POSES_AT_ONCE = 100_000


def grasp_offsets(
    truths: Floats, estimates: Floats, grasp_pose: Pose, symmetry: Symmetry
) -> Floats:
    """KxSx6: each estimate's error against each of the S equivalents of its truth.

    An error is the translation in metres, and then the rotation vector in degrees.
    """
    from scipy.spatial.transform import Rotation  # which takes a tenth of a second to load

    T_model_grasp = matrix(grasp_pose)
    true_grasps = inverse(symmetry.transforms @ T_model_grasp)
    errors = true_grasps @ (inverse(truths) @ estimates @ T_model_grasp)[:, None]
    turns = Rotation.from_matrix(errors[..., :3, :3].reshape(-1, 3, 3)).as_rotvec(degrees=True)
    return np.concatenate([errors[..., :3, 3], turns.reshape(*errors.shape[:2], 3)], axis=-1)


def tolerance_errors(offsets: Floats, widths: Sequence[float], centre: Sequence[float]) -> Floats:
    """Below 1 inside the ellipsoid; the least over the equivalent poses."""
    return np.asarray(lengths((offsets - np.array(centre)) / np.array(widths)).min(axis=-1))


def in_pieces(count: int, symmetry: Symmetry) -> Iterator[slice]:
    """Of so many poses, such that their offsets fit in memory."""
    size = max(_POSES_AT_ONCE // len(symmetry.transforms), 1)
    return (slice(start, start + size) for start in range(0, count, size))
