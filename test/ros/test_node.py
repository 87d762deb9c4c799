"""The node in its own process, over real DDS."""

import math
import signal
import subprocess

import pytest
import trimesh
from rcl_interfaces.msg import Parameter, ParameterValue
from test_eval import assert_published_figures, dope_messages, figures

from rig import messages as m
from rig.bags import write_mcap
from rig.geometry import EPOCH, SECOND, motion, pose_at, seconds, seven, stamps, transform
from rig.messages import NAN, OTHER, ZEROS, healthy, merged, stream
from rig.results import COMMAND, Results, write_settings

ARRAY, BOOL = "diagnostic_msgs/msg/DiagnosticArray", "std_msgs/msg/Bool"


def values_of(status):
    return {pair.key: pair.value for pair in status.values}


def texts(diagnostics):
    return " ".join(status.message for array in diagnostics for status in array.status)


def test_dope_over_dds(data, peer, monitor):
    adds, recall, auc, threshold = (
        peer.listen(f"/adds_monitor/{name}") for name in ("adds", "recall", "auc", "threshold")
    )
    frames = peer.listen("/adds_monitor/frame", ARRAY)
    results = monitor(
        dope_messages(data), rate=30, model=data / "models" / "ycb_cracker_box.xyz", window=200
    )
    peer.collect()
    assert_published_figures(results.overall)
    assert len(adds) == len(threshold) == 622 and len(recall) == len(frames) == 1111
    found = sum(adds) / 622, recall[-1], auc[-1], threshold[-1]
    assert found == pytest.approx((0.160754, 0.217822, 0.282459, 0.02688), abs=1e-6)
    assert values_of(frames[1].status[0]) == {**results.rows[1], "ok": "0"}
    assert frames[1].header.stamp.nanosec == 100_000_000
    assert "recall 0.2178 (242 correct of 622 scored and 489 missed)" in peer.log


def test_the_node_and_eval_agree(monitor, evaluate, tmp_path):
    def drifting(stamp):
        return m.pose_stamped(
            stamp, seven(motion(seconds(stamp)) @ transform((seconds(stamp) / 300, 0, 0)))
        )

    truths = stream("/ground_truth", stamps(100, 0, 4) + stamps(100, 4.6, 11))
    times = [t + 1234 for t in stamps(30, 0, 2) + stamps(30, 2.5, 5) + stamps(30, 7, 9)]
    sent = merged(truths, stream("/estimate", times, drifting, latency=0.3))
    live, offline = monitor(sent, rate=2), evaluate(write_mcap(tmp_path / "a.mcap", sent))
    scored = [
        [{**row, "latency_s": ""} for row in each.having("scored")] for each in (live, offline)
    ]
    assert scored[0] == scored[1] and len(scored[0]) == 177
    assert offline.overall["missed"] == pytest.approx(15 + 60 + 50, abs=1)
    assert live.overall["missed"] <= offline.overall["missed"] + 3


def test_the_gate_over_dds(peer, model_file):
    gate = peer.listen("/adds_monitor/ok", BOOL)
    peer.start("--model", model_file, "--window", 0.5)
    peer.advertise("/ground_truth", m.pose_stamped(0, ZEROS)[0], reliable=False)
    peer.connect(healthy(0.1))
    peer.until(lambda: gate)
    assert not any(gate)
    both, start = ("/ground_truth", "/estimate"), 0
    for topics, length in [(both, 1.5), (both[:1], 1.5), (both, 1.5), (both[1:], 1.5), (both, 1.5)]:
        peer.play(merged(*(stream(topic, stamps(50, start, start + length)) for topic in topics)))
        start += length
        assert gate[-1] == (topics == both)
    assert peer.stop() == 0
    peer.collect()
    assert gate[-1] is False


def test_replay_with_a_pause_a_faster_rate_and_a_loop(peer, model_file, tmp_path):
    sent = merged(
        stream("/ground_truth", stamps(50, 0, 6)),
        stream("/estimate", stamps(10, 0, 2) + stamps(10, 4, 5.8), latency=0.2),
        stream("/clock", stamps(40, 0.01, 6), m.clock),
    )
    gate = peer.listen("/adds_monitor/ok", BOOL)
    peer.start(
        "--model", model_file, "--record", tmp_path, "--ros-args", "-p", "use_sim_time:=true"
    )
    peer.connect(sent)
    for pause, rate in ((1.6, 2), (0, 6)):
        peer.play(sent[:100], rate)
        peer.pause(pause)
        assert not pause or (True in gate and gate[-1] is False)
        peer.play(sent[100:], rate)
        peer.pause(0.1)
    peer.settle()
    assert peer.stop() == 0
    results = Results(tmp_path)
    assert figures(results) == (76, 76, 40) and results.overall["coverage"] == 1
    assert [row["segment"] for row in results.rows] == ["0"] * 58 + ["1"] * 58
    assert results.overall["latency_s"]["median"] == pytest.approx(0.2, abs=0.03)


def test_parameters_reset_namespace_and_remapping(peer, model_file, tmp_path):
    settings = write_settings(
        tmp_path / "a.yaml", {"model": model_file.name, "record": "kept"}, "/lab/check"
    )
    remaps = ["-r", "__ns:=/lab", "-r", "__node:=check", "-r", "ground_truth:=/mocap"]
    threshold, recall = peer.listen("/lab/check/threshold"), peer.listen("/lab/check/recall")
    peer.start(
        "--ros-args",
        "--params-file",
        settings,
        "-p",
        "threshold_m:=20",
        "-p",
        "object_offset:=[0.1,0,0,0,0,0,1]",
        *remaps,
    )

    def play(start):
        times = stamps(50, start, start + 0.4)
        sent = merged(stream("/mocap", times), stream("/lab/estimate", times))
        peer.connect(sent)
        peer.play(sent)
        peer.settle()

    def change(name, number):
        changed = Parameter(name=name, value=ParameterValue(type=3, double_value=number))
        return peer.call(
            "/lab/check/set_parameters", "rcl_interfaces/srv/SetParameters", parameters=[changed]
        ).results[0]

    play(0)
    assert (threshold[-1], recall[-1]) == (20, 1)
    assert change("threshold_m", 0.001).successful
    assert not any(
        change(*bad).successful for bad in [("window", 0.0), ("min_recall", 2.0), ("max_gap", 0.2)]
    )
    play(0.4)
    assert (threshold[-1], recall[-1]) == (0.001, 0)
    (described,) = peer.call(
        "/lab/check/describe_parameters",
        "rcl_interfaces/srv/DescribeParameters",
        names=["min_recall"],
    ).descriptors
    assert "recall" in described.description and described.floating_point_range[0].to_value == 1
    assert peer.call("/lab/check/reset", "std_srvs/srv/Trigger").success
    play(0.8)
    assert peer.stop(signal.SIGTERM) == 0
    assert figures(Results(tmp_path / "kept"))[:2] == (40, 20)
    assert figures(Results(tmp_path / "kept" / "run_2"))[:2] == (20, 0)


def test_a_publisher_that_restarts_with_another_type_and_reliability(peer, model_file):
    adds = peer.listen("/adds_monitor/adds")
    peer.start("--model", model_file)
    peer.connect(healthy(1))
    peer.play(healthy(1))
    peer.settle()
    peer.withdraw("/estimate")
    times = stamps(20, 1, 2)
    found = stream("/estimate", times, lambda t: m.detections(t, [("", 0, pose_at(t))]))
    peer.advertise("/estimate", found[0].type_name, reliable=False)
    peer.connect(found)
    peer.play(merged(stream("/ground_truth", times), found))
    peer.until(lambda: len(adds) == 40)
    assert max(adds) < 1e-6


def test_several_objects_have_their_own_topics_and_one_gate(peer, model_file):
    base = "/adds_monitor"
    gates = [peer.listen(f"{base}{name}/ok", BOOL) for name in ("/obj_003_box", "/my_cup", "")]
    pooled = peer.listen(f"{base}/recall")
    markers = peer.listen(f"{base}/my_cup/markers", "visualization_msgs/msg/MarkerArray")
    diagnostics = peer.listen("/diagnostics", ARRAY)
    peer.start(
        "--model", model_file, "--objects", "003_box", "my-cup", "--my-cup.estimate", "/lost"
    )
    sent = merged(healthy(2), stream("/lost", stamps(20, 0, 2), lambda t: m.pose_stamped(t, OTHER)))
    peer.connect(sent)
    peer.play(sent)
    peer.settle()
    assert [any(gate) for gate in gates] == [True, False, False] and pooled[-1] == 0.5
    truth, estimate = markers[-1].markers
    assert (estimate.pose.position.x, estimate.color.r, len(truth.points)) == (5, 1, 200)
    assert "gate open" in texts(diagnostics) and "the newest frame is not correct" in texts(
        diagnostics
    )


def test_what_only_the_node_can_notice(peer, model_file, tmp_path):
    # A package that the publisher has and the node lacks.
    (tmp_path / "vision_msgs.py").write_text("raise ImportError('not installed')")
    peer.environment["PYTHONPATH"] = f"{tmp_path}:{peer.environment.get('PYTHONPATH', '')}"
    diagnostics = peer.listen("/diagnostics", ARRAY)
    peer.advertise("/ground_truht", m.pose_stamped(0, ZEROS)[0])
    peer.advertise("/estimate", m.detections(0, [])[0])
    peer.start("--model", model_file, "--ros-args", "-p", "use_sim_time:=true")
    expected = [
        "Nothing publishes /ground_truth. Did you mean '/ground_truht'?",
        "package vision_msgs",
        "clock stands at zero",
    ]
    peer.until(lambda: all(text in texts(diagnostics) for text in expected))
    assert all(peer.log.count(text) == 1 for text in expected)


def test_rubbish_never_stops_the_node_or_becomes_a_score(monitor):
    bad_poses = [ZEROS, (NAN,) * 7, (math.inf, *OTHER[1:]), (*OTHER[:3], 1e200, 0, 0, 0)]
    makers = [lambda t, bad=bad: m.detections(t, [("", NAN, bad)]) for bad in bad_poses]
    makers += [
        lambda t: m.detections(t, [("", 1, pose_at(t))], frame="x" * 5000),
        lambda t: m.detections(t, [("", 1, OTHER)] * 1001),
        lambda t: (m.detections(t, [])[0], b"\0\1\0\0" + bytes(range(60))),
    ]
    rubbish = [
        stream("/estimate", [EPOCH + k * SECOND // 10], make)[0] for k, make in enumerate(makers)
    ]
    short = m.Sent(EPOCH, "/ground_truth", m.pose_stamped(0, ZEROS)[0], b"\0\1\0\0abcd")
    good = stream("/estimate", stamps(10, 1, 3), lambda t: m.detections(t, [("", 1, pose_at(t))]))
    results = monitor(
        merged([short], stream("/ground_truth", stamps(50, 0, 3)), rubbish, good), expected_rate=0
    )
    assert figures(results) == (20, 20, 4) and len(results.having("no_transform")) == 1
    assert ("bad_message", "/estimate") in results.notices


def test_overload_sheds_old_frames_and_scores_the_newest(monitor, tmp_path):
    trimesh.creation.icosphere(2, 0.1).export(tmp_path / "ball.ply")
    times = stamps(500, 0, 2)
    sent = merged(stream("/ground_truth", times), stream("/estimate", times))
    results = monitor(sent, model=tmp_path / "ball.ply", model_samples=300_000, search="open3d")
    assert len(results.rows) == 1000 and len(results.having("overload")) > 500
    assert results.rows[-1]["status"] == "scored" and results.overall["recall"] == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--ros-args", "-p", "model:=absent.ply"], "does not exist"),
        (["--ros-args", "-p", "max_gapp:=1"], "Did you mean 'max_gap'"),
        (["--ros-args", "-p", "window:=-1"], "above 0"),
        (["--ros-args", "--no-such-flag"], "--ros-args"),
        (["--estimate", "poses.txt"], "not a valid topic"),
        (["--objects", "a-b", "a_b"], "Rename one"),
    ],
)
def test_a_bad_start_gives_one_message_and_status_2(peer, model_file, arguments, cause):
    own = [] if "model:=" in arguments[-1] else ["--model", model_file]
    assert peer.start(*own, *arguments).wait(60) == 2
    assert (
        cause in peer.log and peer.log.count("ros-adds: error") == 1 and "Traceback" not in peer.log
    )


def test_the_demo_closes_and_opens_the_gate_twice():
    shown = subprocess.check_output([*COMMAND, "demo"], text=True, timeout=200)
    states = [line.split()[-1] for line in shown.splitlines() if line.endswith(("open", "CLOSED"))]
    changes = [
        after for before, after in zip(["CLOSED", *states], states, strict=False) if before != after
    ]
    assert changes == ["open", "CLOSED", "open", "CLOSED", "open"]
