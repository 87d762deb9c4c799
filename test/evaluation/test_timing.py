"""The evaluator's rules of time, without ROS."""

import math

import numpy as np
import pytest

from rig.feed import Feed, estimates, poses, restamped, transforms, truth
from rig.geometry import (
    EPOCH,
    SECOND,
    blob,
    brute_adds,
    matrix_of,
    mocap,
    motion,
    pose_at,
    random_pose,
    seconds,
    seven,
    stamps,
    transform,
)
from rig.messages import NAN, ZEROS
from rig.results import Counts

AT_REST = (0.1, 0.2, 0.8, 0.0, 0.0, 0.0, 1.0)


@pytest.mark.parametrize("latency", [-2, 0, 0.3, 3])
def test_interpolating_real_motion_adds_under_a_third_of_a_millimetre(data, latency):
    times, real = mocap()
    known = dict(zip(times, real, strict=True)).get
    feed = Feed(np.loadtxt(data / "models" / "ycb_mug.xyz"))
    withheld = times[1:-1:4]
    feed.play(poses("ground_truth", times[::2], known), poses("estimate", withheld, known, latency))
    assert feed.finish().overall["scored"] == len(withheld)
    assert feed.overall["adds_m"]["mean"] < 0.0003


def test_ground_truth_is_linear_and_slerp_whatever_the_quaternions_sign_and_length():
    start, end = (
        np.array(seven(transform((0, 0, 1)))),
        np.array(seven(transform((0.4, 0, 1), (0, 0, 2)))),
    )
    end[3:] *= -1.01
    samples = {EPOCH: tuple(start), EPOCH + SECOND // 10: tuple(end)}
    quarter = poses(
        "estimate", [EPOCH + SECOND // 40], lambda _: seven(transform((0.1, 0, 1), (0, 0, 0.5)))
    )
    (row,) = Feed().play(poses("ground_truth", samples, samples.get), quarter).finish().rows
    assert list(row.errors.values()) == pytest.approx([0, 0, 0, 0], abs=1e-5)


def test_no_extrapolation_and_no_wide_gap_but_a_sample_at_the_stamp_is_enough():
    feed = (
        Feed(expected_rate=0)
        .play(truth(1, 2), truth(3, 3.01), truth(4, 5), estimates(0, 6, 4))
        .finish()
    )
    assert [seconds(row.frame.stamp) for row in feed.having("scored")] == [
        1,
        1.25,
        1.5,
        1.75,
        3,
        4,
        4.25,
        4.5,
        4.75,
    ]
    assert len(feed.having("no_ground_truth")) == 15


def test_an_estimate_later_than_max_latency_is_left_out_and_not_missed():
    feed = Feed(max_latency=1).play(truth(0, 13), estimates(latency=2)).finish()
    assert feed.counts == Counts(scored=0, correct=0, missed=0)
    assert len(feed.having("no_ground_truth")) == 200


def test_the_four_offsets():
    rng = np.random.default_rng(0)
    body, tag, camera = (random_pose(rng, 0.2) for _ in range(3))

    def seen(stamp):
        return seven(
            np.linalg.inv(camera) @ motion(seconds(stamp) + 0.5) @ body @ np.linalg.inv(tag)
        )

    feed = Feed(
        object_offset=seven(body),
        estimate_offset=seven(tag),
        camera_offset=seven(camera),
        time_offset=0.5,
    ).play(truth(), estimates(0, 9, make=seen, frame="camera"))
    assert feed.counts == Counts(scored=180, correct=180, missed=0)
    assert feed.overall["adds_m"]["max"] < 1e-6
    assert feed.rows[0].frame.stamp == EPOCH


def test_the_error_is_that_of_the_formula_and_the_threshold_is_strict():
    wrong = motion(0) @ transform((0.01, 0, 0.02), (0.1, 0, 0))
    events = truth(0, 1), estimates(0, 0.05, make=lambda _: seven(wrong))
    (row,) = Feed().play(*events).rows
    assert row.errors["adds_m"] == pytest.approx(brute_adds(motion(0), wrong, blob()), abs=1e-7)
    assert row.errors["rotation_deg"] == pytest.approx(math.degrees(0.1))
    assert not Feed(threshold_m=row.errors["adds_m"]).play(*events).rows[0].correct
    assert Feed(threshold_m=row.errors["adds_m"] + 1e-12).play(*events).rows[0].correct


@pytest.mark.parametrize("expected_rate", [None, 30])
def test_silence_for_nine_tenths_of_each_second_gives_a_recall_of_a_tenth(expected_rate):
    bursts = [estimates(second, second + 0.1, 30) for second in range(20)]
    feed = Feed(expected_rate=expected_rate).play(truth(0, 19.1), *bursts).finish()
    assert feed.counts == Counts(scored=60, correct=60, missed=19 * 27)


@pytest.mark.parametrize("latency", [0, 0.15, 3])
def test_a_long_silence_is_counted_as_it_passes_and_once(latency):
    feed = Feed().play(truth(0, 7 + latency), estimates(0, 4, latency=latency))
    assert feed.monitor.counts("object")["missed"] in (59, 60)
    feed.play(truth(7 + latency, 10 + latency), estimates(8, 10, latency=latency)).finish()
    assert [row.frame.stamp for row in feed.having("missed")] == stamps(20, 4, 8)


def test_a_straggler_in_a_silence_does_not_count_it_again():
    feed = Feed().play(truth(0, 8), estimates(0, 2), estimates(2, 2.05, latency=3)).finish()
    missed = [row.frame.stamp for row in feed.having("missed")]
    assert missed == stamps(20, 2.05, 5)  # later ones may be as late as that one
    assert feed.overall["scored"] == 41


def test_a_silence_is_counted_in_full_behind_a_slow_link():
    identity = (0.0,) * 6 + (1.0,)
    mount = transforms("lens", stamps(1, 0, 11), lambda _: identity)
    feed = Feed().play(
        truth(), mount, estimates(0, 2, frame="lens"), estimates(8, 10, frame="lens")
    )
    assert feed.finish().counts == Counts(scored=80, correct=80, missed=120)


def test_a_stray_frame_name_does_not_hide_the_silence_after_it():
    events = estimates(0, 2), estimates(2, 2.05, frame="typo"), estimates(8, 10)
    assert Feed().play(truth(), *events).finish().counts == Counts(
        scored=80, correct=80, missed=119
    )


@pytest.mark.parametrize("expected_rate", [None, 20])
def test_one_skipped_frame_is_missed(expected_rate):
    feed = Feed(expected_rate=expected_rate).play(truth(0, 4), estimates(0, 2), estimates(2.05, 4))
    assert [row.frame.stamp for row in feed.finish().having("missed")] == stamps(20, 2, 2.05)


@pytest.mark.parametrize(("expected_rate", "missed"), [(None, 0), (20, 60), (0, 0)])
def test_silence_before_the_first_estimate(expected_rate, missed):
    feed = Feed(expected_rate=expected_rate).play(truth(0, 5), estimates(3, 5))
    assert feed.finish().overall["missed"] == missed
    assert feed.figures["initial_silence_s"] == 3


def test_a_slow_estimator_is_not_silent_between_its_frames():
    feed = Feed().play(truth(0, 101, 10), estimates(0, 50, 0.2), estimates(80, 105, 0.2))
    assert feed.counts == Counts(scored=15, correct=15, missed=6)


def test_too_few_estimates_to_learn_a_rate_are_pointed_out():
    assert "unknown_rate" in Feed().play(truth(), estimates(0, 0.1)).codes


def test_nothing_is_missed_where_there_was_no_ground_truth():
    feed = Feed().play(truth(0, 3), truth(5, 10), estimates(0, 2), estimates(6, 10)).finish()
    assert [row.frame.stamp for row in feed.having("missed")] == stamps(20, 2, 3) + stamps(20, 5, 6)


@pytest.mark.parametrize(
    "bad", [ZEROS, (NAN, *AT_REST[1:]), (*AT_REST[:6], NAN), (1e300, *AT_REST[1:])]
)
def test_an_unusable_pose_is_a_miss_or_a_gap_and_never_a_score(bad):
    feed = Feed().play(truth(), estimates(0, 5), estimates(5, 10, make=lambda _: bad))
    assert feed.finish().counts == Counts(scored=100, correct=100, missed=100)
    feed = Feed().play(truth(0, 5), truth(5, 6, make=lambda _: bad), truth(6, 10), estimates())
    assert feed.counts == Counts(scored=180, correct=180, missed=0)
    assert len(feed.having("no_ground_truth")) == 20


def test_a_pose_left_at_its_defaults_is_a_hidden_body():
    hidden = truth(5, 6, make=lambda _: (0.0,) * 6 + (1.0,))
    assert Feed().play(truth(0, 5), hidden, truth(6, 10), estimates()).counts == Counts(
        scored=180, correct=180, missed=0
    )


def test_a_frozen_tracker_is_not_charged_to_the_estimator():
    last = np.array(pose_at(stamps(100, 0, 5)[-1]))
    signs = {t: tuple(last * [1, 1, 1, *[(-1) ** k] * 4]) for k, t in enumerate(stamps(100, 5, 6))}
    feed = Feed().play(truth(0, 5), truth(5, 6, make=signs.get), estimates(0, 6))
    assert "frozen" in feed.codes
    assert feed.play(truth(6, 10), estimates(6, 10)).counts == Counts(
        scored=180, correct=180, missed=0
    )


def test_a_simulated_object_that_settles_and_rests_is_scored():
    def settling(stamp):
        return (0.1 + 0.05 * math.exp(-8 * min(seconds(stamp), 2)), *AT_REST[1:])

    feed = Feed().play(truth(make=settling), estimates(make=settling))
    assert feed.counts == Counts(scored=200, correct=200, missed=0)
    assert not feed.codes


def test_a_source_that_never_changes_is_a_fixture():
    feed = Feed().play(truth(make=lambda _: AT_REST), estimates(make=lambda _: AT_REST))
    assert feed.counts == Counts(scored=200, correct=200, missed=0)
    assert feed.codes == {"fixture"}


def test_repeated_and_unordered_stamps():
    rng = np.random.default_rng(1)
    jumbled = [(t + int(rng.uniform(0, 0.04) * SECOND), *rest) for t, *rest in truth() + truth()]
    feed = Feed().play(jumbled, estimates(latency=0.1), estimates(4, 5, latency=0.2))
    assert feed.counts == Counts(scored=200, correct=200, missed=0)
    assert len(feed.having("unmatched")) == 20
    assert feed.overall["adds_m"]["max"] < 1e-6


@pytest.mark.parametrize("place", [0, 77])
@pytest.mark.parametrize("shift", [-1e9, -30, 5, 1e8])
@pytest.mark.parametrize("stream", [0, 1])
def test_one_wild_stamp_blinds_nothing(stream, shift, place):
    streams = [truth(0, 12, 50), estimates(0.1, 12)]
    streams[stream].append(restamped(streams[stream][place], round(shift * SECOND) + 1234))
    feed = Feed().play(*streams).finish()
    assert feed.overall["correct"] >= 238
    assert feed.overall["missed"] == 0
    assert stream or feed.overall["adds_m"]["max"] < 1e-4
    assert all(is_open for _, is_open in feed.gate[-30:])


@pytest.mark.parametrize("latencies", [(0, 0.2), (0.2, 0)])
def test_a_looped_bag_starts_a_new_segment(latencies):
    def lap(number):
        def make(stamp):  # each lap elsewhere, so that mixing them up would show
            return seven(transform((number, 0, 0)) @ matrix_of(pose_at(stamp)))

        events = truth(0, 12, make=make, latency=latencies[0]) + estimates(
            0, 12, make=make, latency=latencies[1]
        )
        return [(arrival + number * 13 * SECOND, *rest) for arrival, *rest in events]

    feed = Feed(window=100).play(lap(0), lap(1), lap(2)).finish()
    assert feed.counts == Counts(scored=720, correct=720, missed=0)
    assert [row.frame.segment for row in feed.rows] == [0] * 240 + [1] * 240 + [2] * 240
    assert len(feed.monitor.gates["object"].window) == 240


def test_zero_stamps_fall_back_on_the_time_of_receipt():
    unstamped = [
        [restamped(event, -event.message.stamp) for event in each]
        for each in (truth(), estimates())
    ]
    feed = Feed().play(*unstamped).finish()
    assert feed.counts == Counts(scored=199, correct=199, missed=0)  # the first zero is a stamp
    assert feed.codes == {"zero_stamps"}


@pytest.mark.parametrize("shift", [-3600, 3600])
@pytest.mark.parametrize("expected_rate", [None, 20])
def test_two_clocks_are_named_and_nothing_is_judged(shift, expected_rate):
    shifted = [restamped(event, shift * SECOND) for event in estimates()]
    feed = Feed(expected_rate=expected_rate).play(truth(), shifted)
    assert "two_clocks" in feed.codes
    assert feed.finish().counts == Counts(scored=0, correct=0, missed=0)


def test_a_stopped_tracker_is_not_taken_for_a_second_clock():
    assert not Feed().play(truth(0, 2), estimates(0, 30)).codes


@pytest.mark.parametrize("absent", ["estimate", "ground_truth"])
def test_memory_is_bounded_when_one_stream_never_comes(absent):
    feed = Feed().play(truth(0, 60) if absent == "estimate" else estimates(0, 60))
    (aligner,) = feed.evaluator.aligners.values()
    assert len(aligner.pending.waiting) <= 201
    assert len(feed.evaluator.targets["object"].truth.body.buffer.times) <= 1300
