"""Inputs that are large in one respect, each against a plain peer or a smaller input."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml

from bench.measure import process, race, table
from bench.traffic import POSE, estimate_at, pair, pose_bytes, transforms, truth_at
from rig import messages as m
from rig.bags import write_mcap
from rig.geometry import DATA, SECOND, stamps
from rig.results import COMMAND, Results, write_settings

MUG = DATA / "models" / "ycb_mug.xyz"


def evaluate(*arguments, memory=False):
    return process(
        *COMMAND, "eval", *arguments, "--model", MUG, "--out", folder / "out", memory=memory
    )


def scored():
    return Results(folder / "out").overall["scored"]


def million_rows():
    times, noise = stamps(240, 0, 1_000_000 / 240), np.random.default_rng(0)
    rows = np.array([(t / SECOND, *truth_at(t)) for t in times])
    rows[:, 1:4] += noise.normal(0, 1e-4, (len(rows), 3))
    np.savetxt(folder / "seen.txt", rows[::1000], "%.6f")
    found, truth = [], folder / "truth.csv"
    for digits in (6, 9):
        np.savetxt(truth, rows, f"%.{digits}f", ",", header="stamp,x,y,z,qx,qy,qz,qw", comments="")
        theirs, ours = race(
            lambda: np.loadtxt(truth, delimiter=",", skiprows=1),
            lambda: evaluate("--estimate", folder / "seen.txt", "--ground-truth", truth),
            rounds=3,
        )
        assert scored() >= 999
        found.append([digits, theirs, ours, ours / theirs])
    header = ["decimal places", "numpy.loadtxt (s)", "whole eval (s)", "eval / loadtxt"]
    table("A comma-separated ground truth of a million rows, and 1,000 estimates", header, found)


def busy_tf():
    truths = [each for each in pair(30) if each.topic == "/ground_truth"]
    late = [
        m.Sent(t + SECOND // 10, "/estimate", POSE, pose_bytes(t, estimate_at(t), "camera"))
        for t in stamps(30, 0, 30)
    ]
    found = []
    for count in (1, 60):
        children = [f"link{k}" for k in range(1, count)] + ["camera"]
        links = [transforms(t, children) for t in stamps(2000, 0, 30)]
        bag = write_mcap(folder / "tf.mcap", m.merged(truths, late, links))
        (seconds,) = race(lambda bag=bag: evaluate(bag), rounds=3)
        found.append(
            [count, round(bag.stat().st_size / 1e6), seconds, evaluate(bag, memory=True)[2]]
        )
        assert scored() == 900
    header = ["links on /tf", "size of the bag (MB)", "eval (s)", "peak memory (MB)"]
    table("A bag of 30 s with /tf at 2 kHz, of which one link is needed", header, found)


def instances():
    """They stand 15 cm apart."""
    names = [f"o{k}" for k in range(100)]

    def placed(pose):
        return [(pose[0] + k % 10 * 0.15, pose[1] + k // 10 * 0.15, *pose[2:]) for k in range(100)]

    def bag(classes):
        def detections(t):
            poses = [placed(estimate_at(t))[k] for k in range(100)]
            return m.detections(t, list(zip(classes, [1.0] * 100, poses, strict=True)))

        bodies = m.stream(
            "/bodies",
            stamps(60, 0, 10),
            lambda t: m.rigid_bodies(t, dict(zip(names, placed(truth_at(t)), strict=True))),
        )
        sent = m.merged(bodies, m.stream("/found", stamps(30, 0, 10), detections, 0.1))
        sources = {
            name: {"estimate": f"/found:{kind}", "ground_truth": f"/bodies:{name}"}
            for name, kind in zip(names, classes, strict=True)
        }
        settings = write_settings(folder / f"{classes[0]}.yaml", {"objects": names, **sources})
        return write_mcap(folder / f"{classes[0]}.mcap", sent), "--config", settings

    separate, alike = bag(names), bag(["mug"] * 100)
    one, other = race(lambda: evaluate(*separate), lambda: evaluate(*alike), rounds=3)
    assert Results(folder / "out").overall["correct"] == 30_000
    header = ["100 separate objects (s)", "100 instances of one class (s)", "instances / objects"]
    table("300 frames of 100 mugs", header, [[one, other, other / one]])


def long_calibration():
    found = []
    for minutes in (6, 60):
        sent = (each for minute in range(minutes) for each in pair(60, start=60 * minute))
        bag = write_mcap(folder / "long.mcap", sent)
        seconds, _, peak = process(
            *COMMAND, "calibrate", bag, "--out", folder / "a.yaml", memory=True
        )
        values = yaml.safe_load((folder / "a.yaml").read_bytes())["/**"]["ros__parameters"]
        assert abs(values["time_offset"]) < 0.001
        (folder / "a.yaml").unlink()
        found.append([minutes, seconds, peak])
    header = ["minutes of recording", "calibrate (s)", "peak memory (MB)"]
    table("Calibration at 240 and 30 Hz", header, found)


with TemporaryDirectory() as scratch:
    folder = Path(scratch)
    for measure in (million_rows, busy_tf, instances, long_calibration):
        if measure.__name__ in sys.argv or len(sys.argv) == 1:
            measure()
