"""Each way in and out, on one minute of recording and on ten, as whole processes."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.spatial.transform import Rotation

from bench.measure import process, table
from bench.traffic import estimate_at, pair, truth_at
from rig import messages as m
from rig.bags import write_mcap, write_ros1
from rig.geometry import DATA, EPOCH, SECOND, seconds, stamps
from rig.results import COMMAND

MODEL = DATA / "models" / "ycb_cracker_box.xyz"
MARKERS = 10  # beside the body, in Motive's export


def tables(folder, duration):
    truths, estimates = (
        np.array([(seconds(t), *make(t)) for t in stamps(rate, 0, duration)])
        for rate, make in ((240, truth_at), (30, estimate_at))
    )
    np.savetxt(folder / "seen.txt", estimates, "%.6f")
    turns = Rotation.from_quat(truths[:, 4:])
    euler = np.hstack([truths[:, :4], turns.as_euler("xyz")])
    np.savetxt(
        folder / "euler.csv", euler, "%.6f", ",", header="t,x,y,z,roll,pitch,yaw", comments=""
    )
    poses = np.tile(np.eye(4), (len(truths), 1, 1))
    poses[:, :3, :3], poses[:, :3, 3] = turns.as_matrix(), truths[:, 1:4]
    np.savez(folder / "matrices.npz", mug=poses, stamps=truths[:, 0])
    head = [
        "Format Version,1.23,Rotation Type,Quaternion,Length Units,Meters\n",
        ",Type" + ",Rigid Body" * 7 + ",Marker" * 3 * MARKERS,
        ",Name" + ",mug" * 7 + ",marker" * 3 * MARKERS,
        ",ID" + ",1" * (7 + 3 * MARKERS),
        "," + ",Rotation" * 4 + ",Position" * (3 + 3 * MARKERS),
        "Frame,Time (Seconds),X,Y,Z,W" + ",X,Y,Z" * (1 + MARKERS),
    ]
    places = np.tile(truths[:, 1:4], 1 + MARKERS)
    take = np.column_stack([np.arange(len(truths)), truths[:, 0], truths[:, 4:], places])
    np.savetxt(folder / "motive.csv", take, "%.6f", ",", header="\n".join(head), comments="")


def commands(folder, duration):
    tables(folder, duration)
    truths, frames = stamps(240, 0, duration), stamps(30, 0, duration)
    camera = m.Sent(EPOCH - SECOND, "/camera_info", *m.camera_info(EPOCH))
    bag = write_mcap(folder / "plain.mcap", [camera, *pair(duration)])
    found = m.stream("/estimate", frames, lambda t: m.detections(t, [("mug", 0.9, estimate_at(t))]))
    bodies = m.stream("/ground_truth", truths, lambda t: m.rigid_bodies(t, {"mug": truth_at(t)}))
    lists = write_mcap(folder / "lists.mcap", m.merged(found, bodies), "ZSTD")
    old = m.merged(
        m.plain("/ground_truth", truths, truth_at), m.plain("/estimate", frames, estimate_at)
    )
    results, score = (
        folder / "results",
        [*COMMAND, "eval", "--model", MODEL, "--out", folder / "out"],
    )
    against = [*score, "--estimate", folder / "seen.txt", "--ground-truth"]
    api = f"import ros_adds; ros_adds.evaluate({str(bag)!r}, model={str(MODEL)!r}).frames"
    return {
        "`eval`, PoseStamped in MCAP": [*score, bag, "--out", results],
        "`eval`, RigidBodies and Detection3DArray in compressed MCAP": [*score, lists],
        "`eval`, a ROS 1 bag": [*score, write_ros1(folder / "old.bag", old)],
        "`eval`, a Motive export with ten markers": [*against, folder / "motive.csv"],
        "`eval`, a table of Euler angles": [*against, folder / "euler.csv"],
        "`eval`, matrices in a .npz file": [*against, folder / "matrices.npz"],
        "`eval` with all metrics but `vsd`": [
            *(*score, bag, "--symmetry", "z2"),
            *("--metrics", "adds,add,mssd,mspd,projection"),
        ],
        "`eval --baseline`": [*score, bag, "--baseline", results],
        "`evaluate` in Python": [sys.executable, "-c", api],
        "`info`": [*COMMAND, "info", bag],
        "`report`": [*COMMAND, "report", results, "--out", folder / "a.html"],
        "`export`": [*COMMAND, "export", results, "--out", folder / "a.mcap"],
        "`calibrate --report`": [
            *(*COMMAND, "calibrate", bag),
            *("--out", folder / "a.yaml", "--report", folder / "b.html"),
        ],
    }


rows = {}
for minutes in (1, 10):
    with TemporaryDirectory() as scratch:
        for title, command in commands(Path(scratch), 60 * minutes).items():
            rows.setdefault(title, [title]).append(process(*command)[0])
table("At 240 and 30 Hz", ["command", "1 minute (s)", "10 minutes (s)"], rows.values())
