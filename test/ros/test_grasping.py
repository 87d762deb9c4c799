"""What a grasping stack gets from the node, over real DDS."""

import os
import pty
import re
import select
import signal
from types import SimpleNamespace

import numpy as np
import pytest
import trimesh

from rig import messages as m
from rig.geometry import (
    EPOCH,
    SECOND,
    blob,
    brute_adds,
    matrix_of,
    motion,
    seconds,
    seven,
    stamps,
    transform,
)
from rig.live import BOOL, PATIENCE
from rig.messages import healthy, merged, plain, stream
from rig.results import ROOT, Results, write_settings

POSE, VECTOR = "geometry_msgs/msg/PoseStamped", "geometry_msgs/msg/Vector3Stamped"
FRAMES = stamps(20, 0, 2)
RIGHT = [stamp for k, stamp in enumerate(FRAMES) if k % 4 != 3]
TAG, GLUE = transform((0.03, 0, 0), (0, 0, 1)), transform((0, 0.02, 0))


def stamp_of(message):
    return message.header.stamp.sec * SECOND + message.header.stamp.nanosec


def pose_of(message):
    p, q = message.pose.position, message.pose.orientation
    return p.x, p.y, p.z, q.x, q.y, q.z, q.w


def believed(stamp):
    """The model's pose: 2 mm off, or on every fourth frame 80 mm."""
    return motion(seconds(stamp)) @ GLUE @ transform((0.002 if stamp in RIGHT else 0.08, 0, 0))


def reported(stamp):
    return seven(believed(stamp) @ np.linalg.inv(TAG))


def readme_class():
    text = (ROOT / "README.md").read_text(encoding="utf-8")
    (code,) = (
        each for each in re.findall(r"```python\n(.*?)```", text, re.S) if "verified_pose" in each
    )
    exec(code, names := {})
    return names["Grasper"]


@pytest.fixture(scope="class")
def heard(peer, model_file):
    from rclpy.executors import SingleThreadedExecutor

    topics = {"verified_pose": POSE, "truth": POSE, "error": VECTOR}
    heard = {name: peer.listen(f"/adds_monitor/{name}", kind) for name, kind in topics.items()}
    offsets = ["--estimate-offset", *seven(TAG), "--object-offset", *seven(GLUE)]
    patient = ["--max-age", 5, "--verify-at", "stamp"]  # the object moves
    peer.start("--model", model_file, "--estimate-frame", "world", *patient, *offsets)
    sent = merged(
        stream("/ground_truth", stamps(100, 0, 2.1)),
        plain("/estimate", FRAMES, reported, "typo", 0.1),
    )
    grasped = []
    grasper = readme_class()(peer.node, grasped.append)
    peer.connect(sent)
    grasper.ask()
    peer.play(sent)
    peer.until(lambda: len(heard["error"]) == len(heard["truth"]) == len(FRAMES))
    peer.await_turn()
    executor = SingleThreadedExecutor(context=peer.context)
    executor.add_node(peer.node)
    peer.until(lambda: executor.spin_once(timeout_sec=0) or grasped)
    peer.until(lambda: "gate closed: no valid ground truth" in peer.log)
    return SimpleNamespace(**heard, grasped=grasped)


class TestAnEstimatorThatIsWrongOnEveryFourthFrame:
    def test_exactly_the_right_estimates_are_verified(self, heard):
        assert list(map(stamp_of, heard.verified_pose)) == RIGHT

    def test_a_verified_pose_is_as_the_estimator_gave_it(self, heard):
        found = [(each.header.frame_id, pose_of(each)) for each in heard.verified_pose]
        assert found == [("typo", reported(stamp)) for stamp in RIGHT]

    def test_the_readmes_example_grasps_on_a_right_one(self, heard):
        assert [stamp_of(each) in RIGHT for each in heard.grasped] == [True]

    def test_truth_is_the_calibrated_ground_truth_at_each_stamp(self, heard):
        expected = [motion(seconds(stamp)) @ GLUE for stamp in FRAMES]
        np.testing.assert_allclose(
            [matrix_of(pose_of(each)) for each in heard.truth], expected, atol=1e-9
        )

    @pytest.mark.parametrize("topic", ["truth", "error"])
    def test_they_have_each_estimates_stamp_and_frame(self, heard, topic):
        found = [(stamp_of(each), each.header.frame_id) for each in getattr(heard, topic)]
        assert found == [(stamp, "world") for stamp in FRAMES]

    def test_error_holds_add_s_translation_and_rotation(self, heard):
        error, truth = heard.error[3].vector, motion(seconds(FRAMES[3])) @ GLUE
        expected = brute_adds(truth, believed(FRAMES[3]), blob()), 0.08, 0
        assert (error.x, error.y, error.z) == pytest.approx(expected, abs=1e-6)


STALL = 2.5  # seconds, of which the streams run for the first half second


@pytest.fixture(scope="class", params=["stopped node", "stopped node on /clock", "held link"])
def after_a_stall(request, model_file):
    from rig.live import Peer

    is_simulated = "clock" in request.param
    clock = stream("/clock", stamps(50, 0, 2.1), m.clock) if is_simulated else []
    sent = merged(healthy(2), clock)
    before = [each for each in sent if each.arrival < EPOCH + 3 * SECOND // 2]
    with Peer() as peer:
        gate, verified = (
            peer.listen("/adds_monitor/ok", BOOL),
            peer.listen("/adds_monitor/verified_pose", POSE),
        )
        adds = peer.listen("/adds_monitor/adds")
        node = peer.start(
            "--model", model_file, "--ros-args", "-p", f"use_sim_time:={is_simulated}"
        )
        peer.connect(sent)
        peer.play(before)
        if request.param == "held link":
            peer.pause(STALL)
            seen = len(gate), len(verified)
            peer.play(sent[len(before) :], rate=100)
        else:
            peer.await_turn()
            node.send_signal(signal.SIGSTOP)
            peer.play(sent[len(before) :])
            peer.pause(STALL)
            seen = len(gate), len(verified)
            node.send_signal(signal.SIGCONT)
        peer.until(lambda: len(adds) == 40 and len(gate) > seen[0] + 3)
    return SimpleNamespace(
        before=gate[: seen[0]], after=gate[seen[0] :], verified=verified[seen[1] :]
    )


class TestABacklogOfStreamsThatHaveEnded:
    def test_the_gate_was_open_before(self, after_a_stall):
        assert True in after_a_stall.before

    def test_it_does_not_open_the_gate(self, after_a_stall):
        assert True not in after_a_stall.after

    def test_none_of_it_is_verified(self, after_a_stall):
        assert not after_a_stall.verified


@pytest.fixture(scope="class")
def crowded(peer, model_file, folder):
    """Matching 30 instances of this model takes many times as long as their frames are apart."""
    trimesh.creation.icosphere(2, 0.03).export(folder / "ball.ply")
    places = {f"o{k}": (0.1 * k, 0, 1, 0, 0, 0.6, 0.8) for k in range(30)}
    own = {name: {"ground_truth": f"/bodies:{name}"} for name in places}
    given = {"model": folder / "ball.ply", "model_samples": 100_000, "record": folder / "live"}
    given |= {"objects": list(places), "estimate": "/found", **own}
    found = [("", 1, (x + 0.001, *rest)) for x, *rest in places.values()]
    sent = merged(
        stream("/bodies", stamps(30, 0, 4.1), lambda t: m.rigid_bodies(t, places)),
        stream("/found", stamps(30, 0, 4), lambda t: m.detections(t, found), 0.05),
    )
    gate = peer.listen("/adds_monitor/ok", BOOL)
    peer.start("--config", write_settings(folder / "a.yaml", given))
    peer.connect(sent)
    before = len(gate)
    peer.play(sent)
    beats = len(gate) - before
    peer.settle()
    assert peer.stop() == 0, peer.log
    return SimpleNamespace(beats=beats, results=Results(folder / "live"))


class TestMoreInstancesThanCanBeMatched:
    def test_the_gate_goes_on_speaking(self, crowded):
        assert crowded.beats >= 10

    def test_frames_are_shed(self, crowded):
        assert crowded.results.overall["skipped"]["overload"] > 0

    def test_every_instance_is_still_scored_and_correct(self, crowded):
        assert {part["recall"] for part in crowded.results.objects.values()} == {1}


def test_a_terminal_shows_a_table_of_each_object(peer, model_file):
    ours, theirs = pty.openpty()
    peer.environment |= {"TERM": "xterm", "COLUMNS": "120"}
    peer.start(
        "--model", model_file, "--objects", ":smile:", stdin=theirs, stdout=theirs, stderr=theirs
    )
    os.close(theirs)
    peer.connect(healthy(0.1))
    shown, seconds_sent = b"", iter(range(PATIENCE))

    def text():
        return re.sub(r"\x1b\[[0-9;?]*\w", "", shown.decode(errors="replace"))

    while not re.search(r":smile: +0\.0 mm +1\d\.\d mm +1\.00 +[\d.]+ Hz +open", text()):
        assert (start := next(seconds_sent, None)) is not None, text()
        times = stamps(20, start, start + 1)
        peer.play(merged(stream("/ground_truth", times), stream("/estimate", times)))
        while select.select([ours], [], [], 0)[0]:
            shown += os.read(ours, 1 << 16)
    os.close(ours)  # a terminal that goes away must not break the ending
    assert peer.stop() == 0
