"""The node in its own process, over real DDS: what it scores and publishes."""

import math
from types import SimpleNamespace

import pytest
import trimesh

from rig import dope
from rig import messages as m
from rig.bags import write_mcap
from rig.geometry import EPOCH, SECOND, motion, pose_at, seconds, seven, stamps, transform
from rig.live import BOOL, DIAGNOSTICS, texts
from rig.messages import NAN, OTHER, ZEROS, healthy, merged, plain, stream
from rig.results import Counts, Results, picked

POSE_STAMPED = "geometry_msgs/msg/PoseStamped"


@pytest.fixture(scope="class")
def dope_run(data, peer, folder):
    due = dict.fromkeys(("adds", "threshold"), dope.COUNTS.scored)
    due |= dict.fromkeys(("recall", "auc"), dope.FRAMES)
    heard = {name: peer.listen(f"/adds_monitor/{name}") for name in due}
    heard["frame"], due["frame"] = peer.listen("/adds_monitor/frame", DIAGNOSTICS), dope.FRAMES
    sent = dope.messages()
    peer.start("--model", dope.MODEL, "--window", 200, "--record", folder)
    peer.connect(sent)
    peer.play(sent, rate=30)
    peer.until(lambda: all(len(heard[name]) >= count for name, count in due.items()))
    assert peer.stop() == 0, peer.log
    return SimpleNamespace(**heard, results=Results(folder), log=peer.log)


class TestDope:
    def test_the_record_has_the_published_counts(self, dope_run):
        assert dope_run.results.counts == dope.COUNTS

    def test_the_record_has_the_published_figures(self, dope_run):
        assert dope.figures_of(dope_run.results) == pytest.approx(dope.FIGURES, abs=1e-6)

    @pytest.mark.parametrize("topic", ["adds", "threshold"])
    def test_each_scored_frame_is_published_once(self, dope_run, topic):
        assert len(getattr(dope_run, topic)) == dope.COUNTS.scored

    @pytest.mark.parametrize("topic", ["recall", "frame"])
    def test_each_judged_frame_is_published_once(self, dope_run, topic):
        assert len(getattr(dope_run, topic)) == dope.FRAMES

    def test_the_topics_carry_the_published_figures(self, dope_run):
        heard = {
            "mean_adds": sum(dope_run.adds) / len(dope_run.adds),
            "recall": dope_run.recall[-1],
            "auc": dope_run.auc[-1],
        }
        assert heard == pytest.approx(picked(dope.FIGURES, heard), abs=1e-6)

    def test_the_threshold_is_a_tenth_of_the_diameter(self, dope_run):
        assert dope_run.threshold[-1] == pytest.approx(dope.THRESHOLD, abs=1e-6)

    def test_a_frame_message_holds_its_row_and_the_gate(self, dope_run):
        values = {pair.key: pair.value for pair in dope_run.frame[1].status[0].values}
        row = {**dope_run.results.rows[1], "ok": "0"}
        assert values.keys() == row.keys()
        for key in (key for key in row if values[key] != row[key]):  # the file has twelve decimals
            assert float(values[key]) == pytest.approx(float(row[key]), rel=1e-11)

    def test_a_frame_message_has_its_estimates_stamp(self, dope_run):
        assert dope_run.frame[1].header.stamp.nanosec == SECOND // 10

    def test_the_log_ends_with_the_totals(self, dope_run):
        assert "recall 0.2178 (242 correct of 622 scored and 489 missed)" in dope_run.log


# Frames of a 30 Hz camera, by number. The last ground truth is at 10.99 s and the estimator is
# 0.3 s late, so the last frame that is overdue is the one at 10.67 s.
MISSED_BETWEEN_ESTIMATES = [*range(60, 75), *range(150, 210)]
MISSED_AT_THE_END = list(range(270, 321))


def with_silences():
    def drifting(stamp):
        return seven(motion(seconds(stamp)) @ transform((seconds(stamp) / 300, 0, 0)))

    truths = stream("/ground_truth", stamps(100, 0, 4) + stamps(100, 4.6, 11))
    times = [t + 1234 for t in stamps(30, 0, 2) + stamps(30, 2.5, 5) + stamps(30, 7, 9)]
    return merged(truths, plain("/estimate", times, drifting, latency=0.3))


def scored_rows(results):
    return [{**row, "latency_s": ""} for row in results.having("scored")]


def missed_frames(results):
    return [round(seconds(int(row["stamp_ns"])) * 30) for row in results.having("missed")]


@pytest.fixture(scope="class")
def offline(evaluate, folder):
    return evaluate(write_mcap(folder / "a.mcap", with_silences()))


@pytest.fixture(scope="class")
def live(monitor):
    """On /clock, how late the estimator is depends on neither the pace nor the load."""
    clock = stream("/clock", stamps(200, 0, 11), m.clock)
    return monitor(merged(clock, with_silences()), rate=2, use_sim_time=True)


@pytest.fixture(scope="class")
def live_on_wall_time(monitor):
    return monitor(with_silences(), rate=2)


class TestTheNodeAndEvalAgree:
    def test_eval_scores_each_estimate_that_has_ground_truth(self, offline):
        assert offline.counts.scored == (2 + 2.5 + 2) * 30 - 0.6 * 30

    def test_eval_misses_the_frames_of_each_silence(self, offline):
        assert missed_frames(offline) == MISSED_BETWEEN_ESTIMATES + MISSED_AT_THE_END

    def test_the_node_scores_the_same_rows(self, live, offline):
        assert scored_rows(live) == scored_rows(offline)

    def test_the_node_misses_the_same_frames(self, live):
        assert missed_frames(live) == MISSED_BETWEEN_ESTIMATES + MISSED_AT_THE_END

    def test_on_wall_time_it_scores_the_same_rows(self, live_on_wall_time, offline):
        assert scored_rows(live_on_wall_time) == scored_rows(offline)

    def test_on_wall_time_it_misses_the_same_frames_between_estimates(self, live_on_wall_time):
        between = [k for k in missed_frames(live_on_wall_time) if k < MISSED_AT_THE_END[0]]
        assert between == MISSED_BETWEEN_ESTIMATES

    def test_on_wall_time_it_misses_the_last_silence_too(self, live_on_wall_time):
        """Where it ends depends on the estimator's lag, which the load changes."""
        missed = missed_frames(live_on_wall_time)[len(MISSED_BETWEEN_ESTIMATES) :]
        assert missed == list(range(MISSED_AT_THE_END[0], missed[-1] + 1))
        assert missed[-1] <= 10.99 * 30


GATE_PHASES = {
    "both streams": ["/ground_truth", "/estimate"],
    "the estimator stops": ["/ground_truth"],
    "the estimator is back": ["/ground_truth", "/estimate"],
    "the tracker stops": ["/estimate"],
    "the tracker is back": ["/ground_truth", "/estimate"],
}


@pytest.fixture(scope="class")
def gate_after(peer, model_file):
    """Whether the gate opens in each phase of 1.5 s, or with one stream is open at its end."""
    gate = peer.listen("/adds_monitor/ok", BOOL)
    peer.start("--model", model_file, "--window", 0.5)
    peer.advertise("/ground_truth", POSE_STAMPED, reliable=False)
    peer.connect(healthy(0.1))
    peer.until(lambda: gate)
    states = {"the start": any(gate)}
    for number, (phase, topics) in enumerate(GATE_PHASES.items()):
        times = stamps(50, 1.5 * number, 1.5 * (number + 1))
        before = len(gate)
        peer.play(merged(*(stream(topic, times) for topic in topics)))
        peer.await_turn()
        states[phase] = any(gate[before:]) if len(topics) == 2 else gate[-1]
    assert peer.stop() == 0, peer.log
    return {**states, "the node ends": gate[-1]}


class TestTheGate:
    @pytest.mark.parametrize(
        "phase", ["both streams", "the estimator is back", "the tracker is back"]
    )
    def test_it_is_open(self, gate_after, phase):
        assert gate_after[phase] is True

    @pytest.mark.parametrize(
        "phase", ["the start", "the estimator stops", "the tracker stops", "the node ends"]
    )
    def test_it_is_closed(self, gate_after, phase):
        assert gate_after[phase] is False


BAG_PAUSED = 1.6  # seconds, which is longer than miss_after


@pytest.fixture(scope="class")
def replay(peer, model_file, folder):
    """A bag of 38 estimates and 20 misses is played with a pause, and then again, faster."""
    sent = merged(
        stream("/ground_truth", stamps(50, 0, 6)),
        stream("/estimate", stamps(10, 0, 2) + stamps(10, 4, 5.8), latency=0.2),
        stream("/clock", stamps(40, 0.01, 6), m.clock),
    )
    gate = peer.listen("/adds_monitor/ok", BOOL)
    peer.start("--model", model_file, "--record", folder, "--ros-args", "-p", "use_sim_time:=true")
    peer.connect(sent)
    peer.play(sent[:100], rate=2)
    peer.pause(BAG_PAUSED)
    peer.await_turn()
    gate_until_resumed = list(gate)
    peer.play(sent[100:], rate=2)
    peer.settle()
    peer.play(sent, rate=6)
    peer.settle()
    assert peer.stop() == 0, peer.log
    return SimpleNamespace(gate=gate_until_resumed, results=Results(folder))


class TestAReplayedBag:
    def test_the_gate_opens_on_simulated_time(self, replay):
        assert True in replay.gate

    def test_a_pause_closes_the_gate(self, replay):
        assert replay.gate[-1] is False

    def test_neither_a_pause_nor_the_pace_changes_the_counts(self, replay):
        assert replay.results.counts == Counts(scored=76, correct=76, missed=40)

    def test_no_frame_is_left_out(self, replay):
        assert replay.results.overall["coverage"] == 1

    def test_a_loop_starts_a_new_segment(self, replay):
        assert [row["segment"] for row in replay.results.rows] == ["0"] * 58 + ["1"] * 58

    def test_latency_is_on_simulated_time(self, replay):
        assert replay.results.overall["latency_s"]["median"] == pytest.approx(0.2, abs=0.03)


def test_a_publisher_may_restart_with_another_type_and_reliability(peer, model_file):
    adds = peer.listen("/adds_monitor/adds")
    peer.start("--model", model_file)
    peer.connect(healthy(1))
    peer.play(healthy(1))
    peer.until(lambda: len(adds) == 20)
    peer.withdraw("/estimate")
    times = stamps(20, 1, 2)
    found = stream("/estimate", times, lambda t: m.detections(t, [("", 0, pose_at(t))]))
    peer.advertise("/estimate", found[0].type_name, reliable=False)
    peer.connect(found)
    peer.play(merged(stream("/ground_truth", times), found))
    peer.until(lambda: len(adds) >= 40)
    assert adds == pytest.approx([0] * 40, abs=1e-6)


@pytest.fixture(scope="class")
def box_and_cup(peer, model_file):
    """The box is tracked perfectly, and the cup is lost."""
    base, places = "/adds_monitor", {"box": "/obj_003_box", "cup": "/my_cup", "overall": ""}
    gates = {name: peer.listen(f"{base}{place}/ok", BOOL) for name, place in places.items()}
    recall = peer.listen(f"{base}/recall")
    markers = peer.listen(f"{base}/my_cup/markers", "visualization_msgs/msg/MarkerArray")
    diagnostics = peer.listen("/diagnostics", DIAGNOSTICS)
    peer.start(
        "--model", model_file, "--objects", "003_box", "my-cup", "--my-cup.estimate", "/lost"
    )
    sent = merged(healthy(2), plain("/lost", stamps(20, 0, 2), lambda _: OTHER))
    peer.connect(sent)
    earlier = len(diagnostics)
    peer.play(sent)
    peer.until(lambda: len(recall) >= 80 and markers and len(diagnostics) >= earlier + 2)
    truth, estimate = markers[-1].markers
    return SimpleNamespace(
        gates=gates, recall=recall[-1], truth=truth, estimate=estimate, said=texts(diagnostics)
    )


class TestSeveralObjects:
    def test_each_has_its_gate_and_the_overall_one_needs_all(self, box_and_cup):
        opened = {name: any(states) for name, states in box_and_cup.gates.items()}
        assert opened == {"box": True, "cup": False, "overall": False}

    def test_the_overall_recall_is_pooled(self, box_and_cup):
        assert box_and_cup.recall == 0.5

    def test_an_estimates_marker_is_at_its_pose(self, box_and_cup):
        assert box_and_cup.estimate.pose.position.x == OTHER[0]

    def test_a_wrong_estimates_marker_is_red(self, box_and_cup):
        assert box_and_cup.estimate.color.r == 1

    def test_a_marker_shows_the_models_points(self, box_and_cup):
        assert len(box_and_cup.truth.points) == 200

    @pytest.mark.parametrize("text", ["gate open", "the newest frame is not correct"])
    def test_diagnostics_give_the_state_of_each_gate(self, box_and_cup, text):
        assert text in box_and_cup.said


@pytest.fixture(scope="class")
def after_rubbish(monitor):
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
    short = m.Sent(EPOCH, "/ground_truth", POSE_STAMPED, b"\0\1\0\0abcd")
    good = stream("/estimate", stamps(10, 1, 3), lambda t: m.detections(t, [("", 1, pose_at(t))]))
    sent = merged([short], stream("/ground_truth", stamps(50, 0, 3)), rubbish, good)
    return monitor(sent, expected_rate=0)


class TestRubbish:
    def test_an_unusable_pose_is_a_miss_and_later_ones_are_scored(self, after_rubbish):
        assert after_rubbish.counts == Counts(scored=20, correct=20, missed=4)

    def test_an_absurd_frame_has_no_transform(self, after_rubbish):
        assert len(after_rubbish.having("no_transform")) == 1

    def test_an_unreadable_message_is_named(self, after_rubbish):
        assert ("bad_message", "/estimate") in after_rubbish.notices


@pytest.fixture(scope="class")
def overloaded(monitor, folder):
    """Every fourth frame is a failure. To keep up takes 40 million queries a second."""
    trimesh.creation.icosphere(2, 0.1).export(folder / "ball.ply")
    times = stamps(500, 0, 2)
    failed = set(times[1::4])
    estimates = plain("/estimate", times, lambda t: ZEROS if t in failed else pose_at(t))
    sent = merged(stream("/ground_truth", times), estimates)
    return monitor(sent, model=folder / "ball.ply", model_samples=100_000, search="open3d")


class TestOverload:
    def test_every_estimate_keeps_its_row(self, overloaded):
        assert len(overloaded.rows) == 1000

    def test_old_frames_are_shed(self, overloaded):
        assert overloaded.having("overload")

    def test_the_newest_frame_is_scored(self, overloaded):
        assert overloaded.rows[-1]["status"] == "scored"

    def test_shed_frames_do_not_change_the_share_of_failures(self, overloaded):
        scored, correct, missed = overloaded.counts
        assert correct == scored
        assert missed == pytest.approx(scored / 3, abs=2)
