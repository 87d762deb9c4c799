"""What a lab's own task adds to `eval`, on one minute of recording and on ten."""

import csv
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from bench.measure import process, table
from bench.traffic import POSE, camera, estimate_at, pair, pose_bytes, transforms
from rig import messages as m
from rig.bags import write_mcap
from rig.geometry import DATA, SECOND, seconds, stamps
from rig.results import COMMAND

MODEL = DATA / "models" / "ycb_power_drill.xyz"
LATENCY = SECOND // 10


def failing(duration, frame="world"):
    """Silent on half the frames, and 5 cm off for 2 s in every 10."""
    rng, sent = np.random.default_rng(0), []
    for t in stamps(30, 0, duration):
        x, *rest = estimate_at(t)
        pose = (x + 0.05 * (seconds(t) % 10 < 2), *rest)
        if rng.random() < 0.5:
            sent.append(m.Sent(t + LATENCY, "/estimate", POSE, pose_bytes(t, pose, frame)))
    return sent


def commands(folder, duration):
    def scored(name, *streams, compression="NONE"):
        bag = write_mcap(folder / f"{name}.mcap", m.merged(*streams), compression)
        return [*COMMAND, "eval", bag, "--model", MODEL, "--out", folder / name]

    both, (info, pictures, depths) = pair(duration), camera(duration)
    truths = [each for each in both if each.topic == "/ground_truth"]
    arm = [transforms(t, ["camera"]) for t in stamps(240, 0, duration)]
    phases = m.stream(
        "/phase",
        stamps(1, 0, duration),
        lambda t: ("std_msgs/msg/String", {"data": "abc"[int(seconds(t)) // 5 % 3]}),
    )
    healthy, silent = scored("healthy", both, phases), scored("silent", truths, failing(duration))
    yield "a healthy estimator", healthy
    yield "with `labels`", [*healthy, "--labels", "/phase"]
    yield "with a `tolerance`", [*healthy, "--tolerance", "0.01 0.01 0.01 10 10 10"]
    yield "an estimator that is often silent or wrong", silent
    yield (
        "the same through a moving link of TF",
        scored("tf", truths, arm, failing(duration, "camera")),
    )
    yield "the same with CameraInfo", scored("info", truths, failing(duration), info)
    yield "the same with overlays", scored("seen", truths, failing(duration), info, pictures)
    with_depth = scored("depth", truths, failing(duration), info, depths, compression="ZSTD")
    yield "the same with `depth`", [*with_depth, "--depth", "/cam/depth"]
    with (folder / "silent" / "frames.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["status"] == "scored"][::5]
    lines = [f"{row['stamp_ns']},{row['correct']}\n" for row in rows]
    (folder / "grasps.csv").write_text("".join(["stamp,success\n", *lines]))
    learn = [*COMMAND, "tolerance", folder / "silent", "--outcomes", folder / "grasps.csv"]
    yield (
        "`tolerance --report` on every fifth estimate",
        [*learn, "--out", folder / "a.yaml", "--report", folder / "a.html"],
    )


found = {}
for minutes in (1, 10):
    with TemporaryDirectory() as scratch:
        for title, command in commands(Path(scratch), 60 * minutes):
            found.setdefault(title, [title]).append(process(*command)[0])
table("A task, at 240 and 30 Hz", ["`eval` of", "1 minute (s)", "10 minutes (s)"], found.values())
