"""Which correct poses are verified, and what a recording says of the same."""

import numpy as np
import pytest

from rig.feed import WakefulFeed, estimates, poses, restamped, transforms, truth
from rig.geometry import EPOCH, SECOND, matrix_of, seconds, seven, stamps, transform
from rig.replay import Replay
from rig.witnesses import (
    CASES,
    FRAMES,
    PLACE,
    SAMPLES,
    carried,
    misjudged,
    noisy,
    points_of,
    resting,
    rounded,
)
from ros_adds import evaluate
from ros_adds.metrics.model import PointModel
from ros_adds.settings.config import Config


def timed(topic, times, make, latency=0.0, frame="world"):
    at = [EPOCH + round(time * SECOND) for time in times]
    return poses(topic, at, lambda stamp: make(seconds(stamp)), latency, frame)


def streams(case):
    sent = [timed("estimate", FRAMES, case.estimate, case.latency)]
    if isinstance(case.truth, str):
        return sent, {"ground_truth": case.truth, **dict(case.settings)}
    return [*sent, timed("ground_truth", SAMPLES, case.truth, case.truth_latency)], dict(
        case.settings
    )


def verified(feed):
    return [seconds(row.frame.stamp) for _, row in feed.verified]


@pytest.mark.parametrize("name", CASES)
def test_exactly_the_poses_that_are_right_still_there_and_watched_are_verified(data, name):
    sent, settings = streams(case := CASES[name])
    feed = WakefulFeed(points_of(case, data), **settings).play(*sent)
    assert misjudged(case, verified(feed)) == ([], [])


@pytest.mark.parametrize(
    "name", ["turned", "frozen_from_the_start", "rounded_and_lost", "fixed_and_stuck", "both_late"]
)
def test_the_gate_closes_too_although_recall_is_perfect(data, name):
    sent, settings = streams(case := CASES[name])
    feed = WakefulFeed(points_of(case, data), **settings).play(*sent).finish()
    late = [is_open for time, is_open in feed.gate if seconds(time) > case.bad_from + 0.3]
    assert (feed.overall["recall"], any(late)) == (1, False)


@pytest.mark.parametrize("name", ["resting", "turned", "carried", "knocked"])
def test_a_recording_says_on_arrival_what_the_node_verified(data, name):
    sent, _ = streams(case := CASES[name])
    live = WakefulFeed(points := points_of(case, data)).play(*sent).finish()
    for rows in (live.rows, Replay(PointModel(points)).play(*sent).finish().rows):
        assert [seconds(r.frame.stamp) for r in rows if r.graspable_on_arrival] == verified(live)


def test_a_tracker_that_rounds_and_is_awake_holds_next_to_nothing_back():
    feed = WakefulFeed().play(
        timed("ground_truth", SAMPLES, rounded), timed("estimate", FRAMES, resting, 0.05)
    )
    assert (len(feed.verified), feed.gate[-100][1]) == (len(FRAMES), True)


@pytest.mark.parametrize("offset", [-3, 3])
@pytest.mark.parametrize("shifted", ["estimate", "ground_truth"])
def test_a_stream_on_another_clock_that_time_offset_accounts_for_is_not_late(shifted, offset):
    sent = {"ground_truth": truth(0, 3), "estimate": estimates(0.5, 3)}
    shift = offset if shifted == "ground_truth" else -offset
    sent[shifted] = [restamped(each, shift * SECOND) for each in sent[shifted]]
    assert len(WakefulFeed(time_offset=offset).play(*sent.values()).verified) == 50


def arm(stamp):
    return seven(transform((0.3 * seconds(stamp), 0, 0), (0, 0.2 * seconds(stamp), 0)))


@pytest.mark.parametrize("way", [WakefulFeed, Replay])
@pytest.mark.parametrize(
    ("motion", "truth_frame", "share"),
    [
        ("rests", "world", 1),
        ("rests", "camera", 1),
        ("rides with the camera", "world", 0),
        ("rides with the camera", "camera", 0),
    ],
)
def test_with_a_moving_camera_only_the_objects_own_motion_counts(way, motion, truth_frame, share):
    def in_camera(time):
        rests = np.linalg.inv(matrix_of(arm(EPOCH + time * SECOND))) @ PLACE
        return rests if motion == "rests" else PLACE

    def true(time):
        in_world = matrix_of(arm(EPOCH + time * SECOND)) @ in_camera(time)
        return noisy(in_camera(time) if truth_frame == "camera" else in_world)

    lens = transforms("lens", [EPOCH], lambda _: seven(np.eye(4)), "camera")[0]
    feed = way().play(
        [lens._replace(topic="/tf_static")],
        transforms("camera", stamps(50, 0, 5), arm),
        timed("ground_truth", SAMPLES, true, frame=truth_frame),
        timed("estimate", FRAMES, lambda time: noisy(in_camera(time)), 0.5, "lens"),
    )
    overall = feed.finish().overall
    assert (overall["graspable"], overall["graspable_on_arrival"]) == (1, share)
    assert way is Replay or len(feed.verified) == share * len(FRAMES)


@pytest.mark.parametrize(
    ("tolerance", "share"), [("0.2 0.01 0.01 5 5 5", 1), ("0.01 0.2 0.2 5 5 5", 0)]
)
def test_motion_counts_by_the_tolerance_in_its_direction(tolerance, share):
    gripper = seven(transform(rotvec=(-0.3, -0.2, -0.1)))  # along the world's axes
    sent = timed("ground_truth", SAMPLES, carried), timed("estimate", FRAMES[35:], carried, 0.1)
    feed = WakefulFeed(tolerance=tolerance, grasp_pose=gripper, threshold_m=0.05).play(*sent)
    assert len(feed.verified) == share * len(FRAMES[35:])


def test_a_tighter_threshold_closes_the_gate_on_the_newest_frame():
    off = timed("estimate", FRAMES, lambda _: noisy(PLACE @ transform(rotvec=(0, 0, 0.1))))
    feed = WakefulFeed(metrics="grasp").play(timed("ground_truth", SAMPLES[:400], resting), off)
    assert feed.closed_reason() is None
    feed.monitor.reconfigure(Config({"model": "object", "metrics": "grasp", "threshold_m": 0.004}))
    assert (feed.closed_reason(), feed.monitor.pooled().recall) == (
        "the newest frame is not correct",
        0,
    )


@pytest.mark.parametrize(
    ("trial", "shares", "lost_on_arrival"),
    [
        (1, (0.107, 0.772, 0.856), None),
        (2, (0.878, 0.851, 0.701), None),
        (3, (0.123, 0.809, 0.813), None),
        (4, (0.758, 0.862, 0.875), 8),
    ],
)
def test_real_trackers_in_a_picking_cell(data, trial, shares, lost_on_arrival):
    cell = data / "cell"
    results = evaluate(
        cell / f"trial_{trial}.mcap", config=[cell / "lab.yaml", cell / "calibration.yaml"]
    )
    objects, frames = results.summary["objects"], results.frames
    assert [own["graspable"] for own in objects.values()] == pytest.approx(shares, abs=0.015)
    was = (frames["object"] == "can") & (frames["correct"] == 1) & (frames["grasp_error"] < 1)
    if lost_on_arrival:  # by an exact search; the bound may err on the safe side
        assert 0 <= np.sum(was & (frames["graspable_on_arrival"] == 0)) - lost_on_arrival <= 3


def test_files_have_no_times_of_arrival(data):
    cases, model = data / "cases", data / "models" / "ycb_power_drill.xyz"
    results = evaluate(
        model=model,
        estimate=cases / "estimate.txt",
        ground_truth=cases / "truth.txt",
        metrics="adds grasp",
    )
    overall = results.summary["overall"]
    assert (overall["graspable"], overall["recalls"]["grasp"], overall["graspable_on_arrival"]) == (
        1,
        1,
        None,
    )
    assert np.isnan(results.frames["graspable_on_arrival"]).all()


def test_a_camera_that_is_tracked_later_than_the_object_is_not_asleep():
    camera = timed("camera", SAMPLES, lambda _: noisy(np.eye(4)), 0.3)
    sent = timed("ground_truth", SAMPLES, resting), timed("estimate", FRAMES, resting, 0.05, "lens")
    assert len(WakefulFeed(camera_pose="camera").play(camera, *sent).verified) == len(FRAMES)


def test_the_gate_closes_when_the_ground_truth_falls_behind_bit_by_bit():
    def slowed(sent):
        return [e._replace(arrival=e.arrival + (e.arrival - EPOCH) // 6) for e in sent]

    feed = WakefulFeed().play(*map(slowed, streams(CASES["resting"])[0]))
    is_open = {round(seconds(time), 1): is_open for time, is_open in feed.gate}
    assert (is_open[2.5], is_open[4.0]) == (True, False)
