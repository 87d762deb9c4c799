"""Frames that could go uncounted, or be charged to the wrong party."""

import random

import pytest
from pytest import approx

from rig.bags import write_mcap
from rig.feed import Event, Feed, estimates, poses, transforms, truth
from rig.geometry import SECOND, pose_at, stamps
from rig.replay import Replay, as_sent, judge_files
from ros_adds.geometry.pose import IDENTITY
from ros_adds.streams.messages import Detection, Poses

BOTH = pytest.mark.parametrize("kind", [Feed, Replay])
START = stamps(1, 0, 1)[0]


def lists(times, name="mug", latency=SECOND // 20):
    return [
        Event(t + latency, "found", Poses(t, [Detection(name, "world", t, pose_at(t))]))
        for t in times
    ]


def camera(end):
    return transforms("camera", stamps(50, 0, end), make=lambda _: IDENTITY)


def bag(path, *streams):
    return write_mcap(
        path, sorted((as_sent(e) for each in streams for e in each), key=lambda m: m[0])
    )


@BOTH
def test_a_crash_of_the_estimator_and_its_camera_link_is_lost_coverage(kind):
    run = kind().play(truth(0, 30), camera(10), estimates(0, 10, frame="camera")).finish()
    assert run.overall["coverage"] == approx(1 / 3, abs=0.01)


@BOTH
@pytest.mark.parametrize("failures", [0.3, 0.5])
def test_an_empty_list_without_a_stamp_is_one_missed_frame(kind, failures):
    chance, sent = random.Random(1), lists(stamps(30, 0, 20))
    failed = [k > 0 and chance.random() < failures for k in range(len(sent))]
    sent = [e._replace(message=Poses(0, [])) if f else e for e, f in zip(sent, failed, strict=True)]
    run = kind(estimate="found:mug").play(truth(0, 20), sent).finish()
    assert run.overall["recall"] == approx(1 - sum(failed) / len(sent), abs=0.005)


def test_two_nodes_that_take_different_frames_do_not_miss_for_each_other():
    frames = stamps(30, 0, 20)
    run = Replay(estimate="found:mug")
    run.play(truth(0, 20), lists(frames[::3]), lists(frames[1::3], "bowl")).finish()
    assert run.overall["recall"] == 1


def test_a_detector_that_confuses_every_other_frame_misses_those():
    frames = stamps(30, 0, 20)
    run = Replay(estimate="found:mug")
    run.play(truth(0, 20), lists(frames[::2]), lists(frames[1::2], "bowl")).finish()
    assert run.overall["recall"] == approx(0.5, abs=0.005)


@pytest.mark.parametrize("placeholder", [IDENTITY, (3.0, 2.0, 1.0, 0.0, 0.0, 1.0, 0.0)])
def test_what_a_tracker_sends_before_it_finds_the_body_is_no_truth(placeholder):
    tracked = truth(0, 20, make=lambda t: placeholder if t < START + 5 * SECOND else pose_at(t))
    run = Replay().play(tracked, estimates(0, 20)).finish()
    assert (run.overall["recall"], run.overall["coverage"]) == (1, approx(0.75, abs=0.01))
    assert "frozen" in run.codes


def test_three_estimates_show_no_rate():
    sent = poses("estimate", [START + k * SECOND for k in (2, 15, 27)])
    assert "unknown_rate" in Replay().play(truth(0, 30), sent).finish().codes


@BOTH
def test_a_link_that_is_both_static_and_moving_is_named(kind):
    leftover = Detection("camera", "world", START, (1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0))
    static = [Event(START, "/tf_static", Poses(START, [leftover], True))]
    run = kind().play(static, truth(), camera(10), estimates(0.5, 9, frame="camera")).finish()
    assert "contested_frame" in run.codes
    assert run.overall["scored"] == 0


def test_a_skipped_start_up_does_not_set_the_rate(tmp_path, evaluate):
    path = bag(tmp_path / "a.mcap", truth(0, 30), estimates(0, 5, 30), estimates(5, 30, 10))
    assert evaluate(path, "--start", 6).overall["recall"] == 1


def test_two_trials_of_one_simulation_do_not_fill_each_others_misses(tmp_path, evaluate):
    first = bag(tmp_path / "a.mcap", truth(0, 20), estimates(0, 10))
    second = bag(tmp_path / "b.mcap", truth(0, 20), estimates(10, 20))
    assert "two runs of a simulator" in evaluate(first, second, status=2)


@pytest.mark.parametrize("disorder", [list.reverse, random.Random(2).shuffle])
def test_the_rows_of_a_trajectory_may_come_in_any_order(tmp_path, disorder):
    for name, times in {"truth": stamps(100, 0, 12), "estimate": stamps(20, 0, 8)}.items():
        rows = [" ".join(map(str, [t, *pose_at(t)])) for t in times]
        disorder(rows)
        (tmp_path / f"{name}.txt").write_text("\n".join(rows) + "\n")
    overall = judge_files(None, tmp_path / "estimate.txt", tmp_path / "truth.txt")
    assert overall["recall"] == approx(2 / 3, abs=0.005)
