"""ADD-S the way bop_toolkit computes it: a scipy tree over the estimate, built for each frame."""

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.transform import Rotation


def adds(truth, estimate, points):
    true, estimated = (points @ pose[:3, :3].T + pose[:3, 3] for pose in (truth, estimate))
    return cKDTree(estimated).query(true, k=1)[0].mean()


def stamp_of(message):
    return message.header.stamp.sec + message.header.stamp.nanosec * 1e-9


def matrix_of(message):
    p, q, matrix = message.pose.position, message.pose.orientation, np.eye(4)
    matrix[:3, :3] = Rotation.from_quat([q.x, q.y, q.z, q.w]).as_matrix()
    matrix[:3, 3] = p.x, p.y, p.z
    return matrix
