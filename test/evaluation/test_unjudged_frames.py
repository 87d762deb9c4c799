"""Frames that could go uncounted, or be charged to the wrong party."""

import random

import pytest
from pytest import approx

from rig.bags import write_mcap
from rig.feed import Event, Feed, estimates, poses, transforms, truth
from rig.geometry import SECOND, pose_at, seconds, stamps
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


def watched(kind, is_seen, *, reports, duration=40):
    """An object that the mocap and the estimator see at the same times."""
    times, frames = stamps(50, 0, duration), stamps(20, 0, duration)
    sent = [
        event if is_seen(seconds(t)) else event._replace(message=Poses(t, []))
        for t, event in zip(frames, lists(frames), strict=True)
        if reports or is_seen(seconds(t))
    ]
    tracked = poses("ground_truth", [t for t in times if is_seen(seconds(t))])
    return kind(estimate="found:mug").play(tracked, sent).finish().overall


@BOTH
@pytest.mark.parametrize("reports", [False, True])
def test_a_hand_that_hides_the_object_from_both_costs_coverage(kind, reports):
    overall = watched(kind, lambda time: time % 5 < 2, reports=reports, duration=42)
    assert (overall["coverage"], overall["absent_s"]) == (approx(18 / 42, abs=0.01), 0)


@BOTH
@pytest.mark.parametrize("reports", [False, True])
def test_an_object_that_is_taken_away_costs_none(kind, reports):
    overall = watched(kind, lambda time: not 10 <= time < 22, reports=reports)
    assert (overall["coverage"], overall["recall"]) == (1, 1)
    assert overall["absent_s"] == approx(12, abs=0.1)


@BOTH
def test_nor_does_one_that_is_away_for_a_short_while_at_either_end(kind):
    overall = watched(kind, lambda time: 2 <= time < 37, reports=True)
    assert (overall["coverage"], overall["absent_s"]) == (1, approx(5, abs=0.1))


@BOTH
def test_an_object_that_only_the_mocap_has_lost_is_not_away(kind):
    run = kind().play(truth(0, 10), truth(22, 30), estimates(0, 30)).finish()
    assert (run.overall["coverage"], run.overall["absent_s"]) == (approx(0.6, abs=0.01), 0)


@pytest.mark.parametrize("settings", [{}, {"expected_rate": 20}, {"ground_truth": "0 0 0 0 0 0 1"}])
def test_each_bag_has_its_own_ends(tmp_path, evaluate, settings):
    bags = [
        bag(
            tmp_path / f"{start}.mcap",
            truth(start, start + 10),
            estimates(start + 0.8, start + 9.3),
        )
        for start in (0, 12, 500)
    ]
    overall = evaluate(*bags, **settings).overall
    assert (overall["scored"], overall["missed"], overall["coverage"]) == (510, 0, 1)


def test_a_silence_goes_on_from_one_file_of_a_recording_into_the_next(tmp_path, evaluate):
    first = bag(tmp_path / "a.mcap", truth(0, 10), estimates(0, 9.5))
    second = bag(tmp_path / "b.mcap", truth(10, 20), estimates(10.5, 20))
    assert evaluate(first, second).overall["missed"] == 20


def test_an_end_within_a_dropout_does_not_make_the_object_away(tmp_path, evaluate):
    seen = truth(0, 4), truth(12, 20), estimates(0, 4), estimates(12, 20)
    overall = evaluate(bag(tmp_path / "a.mcap", *seen), "--end", 11.9).overall
    assert (overall["coverage"], overall["absent_s"]) == (approx(4 / 11.9, abs=0.01), 0)


def test_two_bags_that_differ_in_a_few_estimates_are_not_merged(tmp_path, evaluate):
    good = bag(tmp_path / "a.mcap", truth(0, 5), estimates(0, 5))
    poor = bag(
        tmp_path / "b.mcap", truth(0, 5), estimates(0, 1, make=lambda _: IDENTITY), estimates(1, 5)
    )
    assert "two runs of a simulator" in evaluate(good, poor, status=2)
