"""`calibrate` against OpenCV, which is given the true clock offset and no outliers."""

from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import yaml

from bench.measure import process, table
from rig.calibration import KnownOffsets
from rig.geometry import matrix_of, seven, write_trajectory
from rig.results import COMMAND

SEEDS = range(100, 130)


def ours(case, folder):
    truth = write_trajectory(
        folder / "truth.txt", zip(case.truth_stamps, case.truth_poses, strict=True)
    )
    seen = write_trajectory(
        folder / "seen.txt", zip(case.stamps, map(seven, case.estimates), strict=True)
    )
    seconds, _, _ = process(
        *COMMAND,
        "calibrate",
        "--estimate",
        seen,
        "--ground-truth",
        truth,
        "--out",
        folder / "a.yaml",
    )
    found = yaml.safe_load((folder / "a.yaml").read_bytes())["/**"]["ros__parameters"]
    error = case.mean_error(matrix_of(found["camera_offset"]), matrix_of(found["object_offset"]))
    return seconds, abs(found["time_offset"] - 0.037) * 1e3, error * 1e3


def opencv(case, estimates):
    """The better of Shah's and Li's method, on body · model = camera · estimate."""
    parts = [
        list(np.ascontiguousarray(each))
        for poses in (case.bodies, estimates)
        for each in (poses[:, :3, :3], poses[:, :3, 3:])
    ]
    errors = []
    for method in (cv2.CALIB_ROBOT_WORLD_HAND_EYE_SHAH, cv2.CALIB_ROBOT_WORLD_HAND_EYE_LI):
        found = cv2.calibrateRobotWorldHandEye(*parts, method=method)
        model, camera = (np.vstack([np.hstack(found[k : k + 2]), [0, 0, 0, 1]]) for k in (0, 2))
        errors.append(case.mean_error(camera, model) * 1e3)
    return min(errors)


with TemporaryDirectory() as scratch:
    cases = map(KnownOffsets, SEEDS)
    found = np.array(
        [[*ours(c, Path(scratch)), opencv(c, c.clean), opencv(c, c.estimates)] for c in cases]
    )
titles = ["seconds, whole process", "error of time_offset, ms", "error of the calibrated truth, mm"]
titles += ["OpenCV's, without outliers, mm", "OpenCV's, with them, mm"]
rows = [[title, column.mean(), column.max()] for title, column in zip(titles, found.T, strict=True)]
table(f"Calibration, {len(SEEDS)} seeds", ["", "mean", "worst"], rows)
