"""Reference formulas and motions. Nothing here uses ros_adds."""

import os
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

DATA = Path(os.environ.get("ROS_ADDS_DATA") or Path(__file__).parents[3] / "shared" / "data")
SECOND = 10**9
EPOCH = 1_700_000_000 * SECOND
K = np.array([[570.0, 0, 320], [0, 570, 240], [0, 0, 1]])


def transform(position=(0, 0, 0), rotvec=(0, 0, 0)):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_rotvec(rotvec).as_matrix(), position
    return matrix


def seven(matrix):
    return (*matrix[:3, 3].tolist(), *Rotation.from_matrix(matrix[:3, :3]).as_quat().tolist())


def matrix_of(pose):
    return transform(pose[:3], Rotation.from_quat(pose[3:]).as_rotvec())


def random_pose(rng, metres=1.0, radians=2.0):
    return transform(rng.normal(size=3) * metres, rng.normal(size=3) * radians)


def displaced(rng, degrees, metres):
    """A motion of exactly this size in a random direction."""
    shift, axis = (each / np.linalg.norm(each) for each in rng.normal(size=(2, 3)))
    return transform(shift * metres, axis * np.radians(degrees))


def place(matrix, points):
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def brute_adds(truth, estimate, points):
    return cdist(place(truth, points), place(estimate, points)).min(axis=1).mean()


def project(matrix, points, camera=K):
    homogeneous = place(matrix, points) @ camera.T
    return homogeneous[:, :2] / homogeneous[:, 2:]


def motion(seconds):
    """A hand-held object about 0.8 m in front of the origin."""
    s = np.sin(np.array([0.9, 1.37, 0.71, 1.13, 0.59, 0.83]) * seconds + 0.3)
    return transform((0.2 * s[0], 0.1 * s[1], 0.8 + 0.1 * s[2]), 0.6 * s[3:])


def blob(count=200, seed=0):
    """Points with no symmetry, about 0.15 m across."""
    return np.random.default_rng(seed).uniform(-1, 1, (count, 3)) * (0.07, 0.04, 0.025)


def stamps(rate, start, end):
    return [EPOCH + round(k / rate * SECOND) for k in range(round(start * rate), round(end * rate))]


def seconds(stamp):
    return (stamp - EPOCH) / SECOND


def pose_at(stamp):
    return seven(motion(seconds(stamp)))


def write_trajectory(path, samples):
    """`samples` holds (stamp, pose)."""
    rows = (f"{t // SECOND}.{t % SECOND:09d} {' '.join(map(str, pose))}\n" for t, pose in samples)
    path.write_text("".join(rows))
    return path


def mocap():
    """Real motion: stamps, and poses with unit quaternions."""
    rows = np.loadtxt(DATA / "mocap" / "freiburg1_xyz-groundtruth.txt")
    rows[:, 4:] /= np.linalg.norm(rows[:, 4:], axis=1, keepdims=True)
    return [round(t * 10_000) * 100_000 for t in rows[:, 0]], list(map(tuple, rows[:, 1:].tolist()))
