"""`calibrate` on simulated labs over many seeds, and on two real runs of one rig."""

import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml

from bench.measure import table
from rig.geometry import DATA, matrix_of, transform
from rig.results import run
from rig.wrist_lab import WristLab, apart
from ros_adds.geometry.matrices import angle_between

SEEDS = range(100, 100 + int(sys.argv[1]) if len(sys.argv) > 1 else 120)
MOUNT = transform((0.008, -0.004, 0.008), np.radians([1.2, 0, 1.6]))


def calibrated(*flags):
    """The settings, and for each the deviation that is stated first."""
    outcome = run("calibrate", *flags, "--out", folder / "a.yaml")
    assert outcome.status == 0, outcome
    text = (folder / "a.yaml").read_text()
    stated = re.findall(r'± ([\d.]+).*\n +"?([\w.]+)', text)
    return yaml.safe_load(text)["/**"]["ros__parameters"], {key: float(x) for x, key in stated}


def over_seeds(measure, **truths):
    labs = (WristLab(seed, **truths) for seed in SEEDS)
    return np.array([measure(lab, *calibrated(*lab.flags(folder))) for lab in labs], float)


def camera(lab, found, _):
    return apart(found["camera_offset"], lab.camera)


def in_deviations(lab, found, stated):
    return [
        abs(found["time_offset"] - lab.time_offset) * 1e3 / stated["time_offset"],
        camera(lab, found, stated) / stated["camera_offset"],
        apart(found["mug.object_offset"], lab.offsets["mug"]) / stated["mug.object_offset"],
    ]


def five_against_each(seed):
    lab = WristLab(seed, "abcde", duration=15)
    bag, _, *flags = lab.flags(folder)
    alone = [
        camera(lab, *calibrated(bag, "--estimate", f"/{n}/pose", "--ground-truth", f"/{n}/truth"))
        for n in "abcde"
    ]
    return camera(lab, *calibrated(bag, "--objects", *flags)), min(alone), np.mean(alone)


def accuracy():
    long = {"duration": 600, "rate": 4, "mocap": 25}
    together, best, usual = np.transpose([five_against_each(seed) for seed in SEEDS])
    found = {
        "`object_offset` with a mount 12 mm and 2° off, mm": over_seeds(
            lambda lab, found, _: apart(found["mug.object_offset"], lab.offsets["mug"]),
            mount=MOUNT,
            still=["mug"],
        ),
        "a drift of 70 ppm over ten minutes, ppm": over_seeds(
            lambda _, found, __: abs(found["time_drift"] * 1e6 - 70), drift=70e-6, **long
        ),
        "a drift written where there is none, ppm": over_seeds(
            lambda _, found, __: abs(found.get("time_drift", 0) * 1e6), **long
        ),
        "the camera from five objects, mm": together,
        "from the best of them alone, mm": best,
        "from one of them alone, mm": usual,
    }
    rows = [[title, each.mean(), each.max()] for title, each in found.items()]
    table(f"Errors over {len(SEEDS)} seeds", ["", "mean", "worst"], rows)


def honesty():
    noises = {
        "independent": {},
        "persists for a second": {"persistence": 1},
        "also in the mocap": {"jitter": 1},
    }
    rows = [
        [title, *(over_seeds(in_deviations, **own) < 2).mean(axis=0)]
        for title, own in noises.items()
    ]
    table("Within two deviations", ["noise", "time_offset", "camera_offset", "object_offset"], rows)


def real_runs():
    runs = [DATA / "hand_eye" / f"run_{k}" for k in (1, 2)]
    (one, its), (other, others) = (
        calibrated("--estimate", f"{each}_camera.txt", "--ground-truth", f"{each}_vicon.txt")
        for each in runs
    )
    key = "time_offset"
    rows = [[f"{key}, ms", abs(one[key] - other[key]) * 1e3, its[key], others[key], ""]]
    for key in ("camera_offset", "object_offset"):
        degrees = np.degrees(angle_between(matrix_of(one[key]), matrix_of(other[key])))
        rows.append(
            [
                f"{key}, mm",
                apart(one[key], matrix_of(other[key])),
                its[key],
                others[key],
                float(degrees),
            ]
        )
    header = ["setting", "difference between the runs", "stated deviation in run 1"]
    table(
        "Two real runs of one rig",
        [*header, "stated deviation in run 2", "difference in rotation (°)"],
        rows,
    )


with TemporaryDirectory() as scratch:
    folder = Path(scratch)
    real_runs()
    honesty()
    accuracy()
