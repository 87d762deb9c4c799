"""The live node against a textbook node and one that only echoes."""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from bench.measure import table
from bench.traffic import camera, estimate_at, pair, truth_at
from rig import messages as m
from rig.geometry import DATA, EPOCH, stamps
from rig.live import Peer
from rig.results import COMMAND, Results, write_settings
from ros_adds import Model

DRILL = DATA / "models" / "ycb_power_drill.obj"
DURATION = 12


class TimedPeer(Peer):
    def __init__(self):
        super().__init__()
        self.sent_at = []

    def publish(self, topic, *message):
        if topic == "/estimate":
            self.sent_at.append(time.time_ns())
        super().publish(topic, *message)


def run(command, sent, heard=("adds", "recall")):
    """Percent of a core, and the median milliseconds from an estimate to its error."""
    sent = [each._replace(fields=m.serialised(*each[2:])) for each in sent]
    with TimedPeer() as peer:
        for topic in heard:
            kind = "sensor_msgs/msg/Image" if topic == "overlay" else "std_msgs/msg/Float64"
            peer.listen(f"/adds_monitor/{topic}", kind)
        process = psutil.Process(peer.start(command=list(map(str, command))).pid)
        peer.connect(sent)
        process.cpu_percent()
        peer.play(sent)
        share = process.cpu_percent()
        peer.settle()
        peer.pause(0.5)
        if "monitor" in command:
            peer.stop()
        answers = peer.heard_at["/adds_monitor/adds"]
        is_whole = answers and len(answers) == len(peer.sent_at)
        return share, np.median(np.subtract(answers, peer.sent_at)) / 1e6 if is_whole else np.nan


def against_peers(folder):
    np.save(folder / "drill.npy", Model.load(DRILL).points)
    theirs = [sys.executable, "-m", "bench.peers.nodes"]
    ours = [*COMMAND, "monitor", "--model", DRILL]
    commands = {
        "textbook": [*theirs, "textbook", folder / "drill.npy"],
        "echo only": [*theirs, "echo", folder / "drill.npy"],
        "ros_adds": ours,
    }
    sent = pair(DURATION // 2)
    rounds = [[run(command, sent) for command in commands.values()] for _ in range(3)]
    found = dict(zip(commands, np.median(rounds, axis=0), strict=True))
    rows = [
        [name, cpu, found["textbook"][0] / cpu, ms, ms / found["echo only"][1]]
        for name, (cpu, ms) in found.items()
    ]
    header = ["node", "CPU (% of a core)", "textbook node's CPU / this CPU"]
    header += ["time from estimate to error (ms)", "this time / echo node's time"]
    table("The node: 240 Hz mocap, 30 Hz estimates, the drill", header, rows)


def loads():
    names = [f"o{k}" for k in range(20)]
    truths, estimates = stamps(240, 0, DURATION), stamps(30, 0, DURATION)
    each_time = {t: truth_at(t) for t in truths}
    # Each estimate has one ground-truth sample only, at its very stamp, so a lost one shows.
    dense = stamps(2000, 0, DURATION)
    exact = m.merged(
        (each for each in pair(DURATION, 2000) if each.topic == "/ground_truth"),
        m.stream("/estimate", dense[::67], lambda t: m.pose_stamped(t, estimate_at(t)), 0.15),
    )
    yield "2 kHz mocap", exact, {"max_gap": 0.0006}
    topics = {
        name: {"estimate": f"/estimate{name}", "ground_truth": f"/ground_truth{name}"}
        for name in names
    }
    yield (
        "20 objects on 40 topics",
        m.merged(*(pair(DURATION, suffix=n) for n in names)),
        {"objects": names, **topics},
    )
    listed = m.merged(
        m.stream(
            "/bodies", truths, lambda t: m.rigid_bodies(t, dict.fromkeys(names, each_time[t]))
        ),
        m.stream(
            "/found",
            estimates,
            lambda t: m.detections(t, [(n, 1, estimate_at(t)) for n in names]),
            0.15,
        ),
    )
    sources = {
        name: {"estimate": f"/found:{name}", "ground_truth": f"/bodies:{name}"} for name in names
    }
    yield "20 objects in RigidBodies and Detection3DArray", listed, {"objects": names, **sources}
    still, frames = (0, 0, 0, 0, 0, 0, 1), ["world", *"abcde", "camera"]
    chain = m.merged(
        m.stream(
            "/tf",
            [EPOCH - 10**7, *truths],
            lambda t: m.tf(*(m.link(t, *frames[k : k + 2], still) for k in range(6))),
        ),
        m.stream("/ground_truth", truths, lambda t: m.pose_stamped(t, each_time[t])),
        m.stream(
            "/estimate", estimates, lambda t: m.pose_stamped(t, estimate_at(t), "camera"), 0.15
        ),
    )
    yield "six TF links at 240 Hz", chain, {}
    info, pictures, depths = camera(DURATION)
    yield (
        "overlays at 10 Hz",
        m.merged(pair(DURATION), info, pictures),
        {"image": pictures[0].topic},
    )
    yield "`depth` at 10 Hz", m.merged(pair(DURATION), info, depths), {"depth": depths[0].topic}


def under_load(folder):
    rows = []
    for number, (title, sent, settings) in enumerate(loads()):
        given = {"model": DRILL, "record": folder / str(number), **settings}
        cpu, _ = run(
            [*COMMAND, "monitor", "--config", write_settings(folder / "a.yaml", given)],
            sent,
            ["recall", "overlay"] if "image" in settings else ["recall"],
        )
        due = sum(
            20 if each.topic == "/found" else each.topic.startswith("/estimate") for each in sent
        )
        rows.append([title, cpu, f"{Results(given['record']).overall['scored']} of {due}"])
    table("The node under load, recording", ["load", "CPU (% of a core)", "frames scored"], rows)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        against_peers(Path(scratch))
        under_load(Path(scratch))
