"""Recordings with known offsets."""

import numpy as np
from scipy.spatial.transform import Rotation, Slerp

from rig.geometry import (
    SECOND,
    matrix_of,
    mocap,
    random_pose,
    seconds,
    seven,
    stamps,
    transform,
    write_trajectory,
)

# The offsets of `made_up`. test/stored holds a calibration of it, so they must stay.
CAMERA = transform((0.3, -0.2, 0.5), (1, 2, 0.5))
MODEL = transform((0.03, 0.01, -0.05), (-1, 0.2, 2))
TIME_OFFSET = 0.05


def as_files(folder, truths, estimates):
    """Writes two trajectories, and gives the flags that name them."""
    return (
        *("--ground-truth", write_trajectory(folder / "truth.txt", truths)),
        *("--estimate", write_trajectory(folder / "estimate.txt", estimates)),
    )


def made_up(folder, move):
    """20 s of a motion, seen with 1 mm of noise on each axis; gives the flags."""
    rng = np.random.default_rng(0)

    def tracked(stamp):
        return seven(move(seconds(stamp)) @ random_pose(rng, 1e-4, 1e-3))

    def seen(stamp):
        exact = np.linalg.inv(CAMERA) @ move(seconds(stamp) + TIME_OFFSET) @ MODEL
        return seven(exact @ random_pose(rng, 0.001, 0.01))

    truths = [(stamp, tracked(stamp)) for stamp in stamps(100, 0, 20)]
    return as_files(folder, truths, [(stamp, seen(stamp)) for stamp in stamps(20, 0, 19)])


class KnownOffsets:
    """A 30 Hz estimator of real motion: 2 mm and 1° of noise on each axis, and gross outliers."""

    def __init__(self, seed, time_offset=0.037, outliers=0.1, flips=0.0):
        rng = np.random.default_rng(seed)
        self.truth_stamps, self.truth_poses = mocap()
        self.camera, self.model = random_pose(rng, 1.0), random_pose(rng, 0.05)
        origin, rows = self.truth_stamps[0], np.array(self.truth_poses)
        known = (np.array(self.truth_stamps) - origin) / SECOND
        self.times = np.arange(0.5, known[-1] - 0.5, 1 / 30)
        turns = Slerp(known, Rotation.from_quat(rows[:, 3:]))(self.times).as_quat()
        places = np.column_stack([np.interp(self.times, known, each) for each in rows[:, :3].T])
        self.bodies = np.array([matrix_of(pose) for pose in np.hstack([places, turns])])
        self.true = np.linalg.inv(self.camera) @ self.bodies @ self.model
        self.clean = self.true @ [random_pose(rng, 0.002, np.radians(1)) for _ in self.times]
        self.estimates = self.clean.copy()
        for k, draw in enumerate(rng.random(len(self.times))):
            if draw < outliers:
                self.estimates[k] = self.clean[k] @ random_pose(rng, 0.1, 1.0)
            elif draw < outliers + flips:
                self.estimates[k] = self.clean[k] @ transform(rotvec=(0, 0, np.pi))
        self.stamps = [origin + round(t * SECOND) - round(time_offset * SECOND) for t in self.times]

    def mean_error(self, camera, model):
        """How far the calibrated ground truth lies from the true one, in metres."""
        calibrated = np.linalg.inv(camera) @ self.bodies @ model
        return np.linalg.norm((calibrated - self.true)[:, :3, 3], axis=1).mean()
