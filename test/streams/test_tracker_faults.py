"""No fault of the tracker is charged to the estimator."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from rig.feed import Feed
from rig.geometry import seconds
from rig.lab import camera_frames, events, in_bursts, perfect, true_poses
from rig.replay import Replay

pytestmark = pytest.mark.parametrize("way", [Replay, Feed])

TIMES = camera_frames(120, 10)
FRAMES = camera_frames(20, 9.5)[4:] + 0.003


def judged(way, truths, estimates=None, stamps=TIMES):
    estimates = true_poses(FRAMES) if estimates is None else estimates
    streams = (
        events("ground_truth", stamps, stamps, truths),
        events("estimate", FRAMES, FRAMES + 0.02, estimates),
    )
    return way().play(*streams).finish()


def between(start, end, times=TIMES):
    return (times >= start) & (times < end)


def turned(poses, degrees):
    turn = Rotation.from_rotvec((0, np.radians(degrees), 0))
    return np.hstack([poses[:, :3], (Rotation.from_quat(poses[:, 3:]) * turn).as_quat()])


def still(count, noise=0.0):
    return true_poses(np.zeros(count)) + np.random.default_rng(0).normal(0, noise, (count, 7))


@pytest.mark.parametrize("size", [2, 5, 15, 40])
def test_bunches_are_spread_back_to_their_true_times(way, size):
    feed = judged(way, true_poses(TIMES), stamps=in_bursts(TIMES, size, 0.00005))
    later = [row.errors["translation_m"] for row in feed.having("scored")[10:]]
    assert max(later) < 1e-4


def test_bunches_lose_no_frame(way):
    feed = judged(way, true_poses(TIMES), stamps=in_bursts(TIMES, 24, 0.00005))
    assert feed.overall["coverage"] == 1


def test_bunches_are_pointed_out(way):
    feed = judged(way, true_poses(TIMES), stamps=in_bursts(TIMES, 5, 0.00005))
    assert feed.codes == {"bunched_stamps"}


def test_a_real_gap_before_a_bunch_stays_one(way):
    is_sent = ~between(4, 4.5)
    feed = judged(way, true_poses(TIMES)[is_sent], stamps=in_bursts(TIMES, 6, 0.00005)[is_sent])
    assert len(feed.having("no_ground_truth")) == 10


@pytest.mark.parametrize("degrees", [25, 90, 180])
@pytest.mark.parametrize("duration", [0.005, 0.3, 0.99])
def test_a_swap_makes_no_frame_wrong(way, degrees, duration):
    truths, swapped = true_poses(TIMES), between(3, 3 + duration)
    truths[swapped] = turned(truths[swapped], degrees)
    assert judged(way, truths).overall["rotation_deg"]["max"] < 0.01


def test_swaps_are_gaps_and_are_counted(way):
    truths, swapped = true_poses(TIMES), between(3, 3.5) | between(6, 6.5)
    truths[swapped] = turned(truths[swapped], 120)
    feed = judged(way, truths)
    assert (len(feed.having("no_ground_truth")), "2 times" in feed.notices["swaps"].text) == (
        20,
        True,
    )


def test_a_swap_with_another_bodys_place_is_a_gap(way):
    truths = true_poses(TIMES)
    truths[between(3, 3.5), 0] += 0.4
    assert judged(way, truths).overall["recall"] == 1


def test_a_jump_that_stays_is_ground_truth(way):
    truths, estimates = true_poses(TIMES), true_poses(FRAMES)
    truths[TIMES > 3.02] = turned(truths[TIMES > 3.02], 90)
    estimates[FRAMES > 3.02] = turned(estimates[FRAMES > 3.02], 90)
    assert judged(way, truths, estimates).counts.correct == len(FRAMES)


def test_a_fast_spin_is_no_swap(way):
    def spinning(times):
        return np.vstack([turned(true_poses([t]), 2400 * t) for t in times])

    feed = judged(way, spinning(TIMES), spinning(FRAMES))
    assert feed.counts.correct == len(FRAMES)


@pytest.mark.parametrize(("decimals", "noise"), [(4, 1e-5), (4, 3e-5), (4, 1e-4), (3, 3e-4)])
@pytest.mark.parametrize("as_float32", [False, True])
def test_a_still_object_whose_pose_is_rounded_is_ground_truth(way, decimals, noise, as_float32):
    truths = still(len(TIMES), noise).round(decimals)
    truths = truths.astype(np.float32).astype(float) if as_float32 else truths
    assert judged(way, truths, still(len(FRAMES))).overall["coverage"] == 1


def test_a_rounded_object_that_is_put_down_gently_is_ground_truth(way):
    def put_down(times):
        return true_poses(3 - np.maximum(3 - times, 0) ** 2 / 3)

    assert judged(way, put_down(TIMES).round(4), put_down(FRAMES)).overall["coverage"] == 1


@pytest.mark.parametrize("pace", [1, 0.15])
def test_a_rounded_tracker_that_freezes_in_motion_is_a_gap(way, pace):
    truths = true_poses(pace * TIMES).round(4)
    truths[between(3, 5)] = truths[between(3, 5).argmax() - 1]
    feed = judged(way, truths, true_poses(pace * FRAMES))
    assert len(feed.having("no_ground_truth")) == 40


def test_a_healthy_tracker_raises_no_notice(way):
    jitter = np.random.default_rng(0).normal(0, 0.0005, len(TIMES))
    feed = way().play(perfect("ground_truth", TIMES + jitter), perfect("estimate", FRAMES))
    assert not feed.finish().codes


LONG, LONG_FRAMES = camera_frames(60, 30), camera_frames(10, 29.5)[2:] + 0.003


def judged_long(way, truths, estimates, stamps=LONG, estimate_stamps=LONG_FRAMES, **settings):
    tracked = events("ground_truth", stamps, LONG, truths)
    sent = events("estimate", estimate_stamps, LONG_FRAMES + 0.02, estimates)
    return way(**settings).play(tracked, sent).finish()


def test_a_swap_of_ten_seconds_is_named_and_left_out_of_a_recording(way):
    truths, swapped = true_poses(LONG), between(10, 20, LONG)
    truths[swapped] = turned(truths[swapped], 120)
    feed = judged_long(way, truths, true_poses(LONG_FRAMES))
    assert "swaps" in feed.codes
    assert way is Feed or (feed.overall["recall"], len(feed.having("no_ground_truth"))) == (1, 100)


def test_a_jump_that_stays_is_named(way):
    truths = true_poses(TIMES)
    truths[TIMES > 3.02] = turned(truths[TIMES > 3.02], 90)
    assert "90°" in judged(way, truths).notices["jump"].text


def test_a_simulator_may_teleport_its_object_there_and_back(way):
    truths, estimates = true_poses(LONG), true_poses(LONG_FRAMES)
    truths[between(10.05, 20.05, LONG), 0] += 0.5
    estimates[between(10.05, 20.05, LONG_FRAMES), 0] += 0.5
    overall = judged_long(way, truths, estimates, drop_repeats=False).overall
    assert (overall["recall"], overall["coverage"]) == (1, 1)


@pytest.mark.parametrize("back", [0.2, 0.5, 3])
def test_a_step_of_the_trackers_clock_is_an_error_and_not_the_estimators(way, back):
    stamps = LONG - back * (LONG >= 10)
    feed = judged_long(way, true_poses(LONG), true_poses(LONG_FRAMES), stamps)
    assert feed.notices["clock_step"].level == "error"
    assert feed.overall["recall"] > (0.99 if way is Replay else 0.85)
    assert feed.overall["coverage"] < 0.4


def test_a_small_step_of_both_clocks_costs_only_the_stamps_that_came_twice(way):
    stamps = [times - 0.5 * (times >= 10) for times in (LONG, LONG_FRAMES)]
    feed = judged_long(way, true_poses(LONG), true_poses(LONG_FRAMES), *stamps)
    assert (feed.codes, feed.overall["recall"] > 0.98) == ({"clock_jump"}, True)
    assert feed.overall["coverage"] > 0.95


def test_a_clock_that_steps_ahead_is_named(way):
    feed = judged_long(way, true_poses(LONG), true_poses(LONG_FRAMES), LONG + 0.5 * (LONG >= 10))
    assert "ahead by 0.5" in feed.notices["clock_jump"].text


def test_exact_kinematics_that_stop_abruptly_are_ground_truth(way):
    def pausing(times):
        """It moves for 3 s and rests for 2 s, in which the estimator is wrong."""
        return true_poses(times // 5 * 3 + np.minimum(times % 5, 3))

    estimates = pausing(LONG_FRAMES)
    estimates[LONG_FRAMES % 5 > 3, 0] += 0.3
    feed = judged_long(way, pausing(LONG), estimates)
    # The node has given the first rest up before it learns that the stream has such rests.
    assert feed.overall["recall"] == pytest.approx(0.6, abs=0.01 if way is Replay else 0.06)
    assert way is Feed or (feed.overall["coverage"], feed.codes) == (1, set())


def test_a_tracker_that_has_rested_may_still_freeze(way):
    def pausing(times):
        return true_poses(times - np.clip(times - 3, 0, 2))

    truths, frozen = pausing(LONG), between(10, 12, LONG)
    truths[frozen] = truths[frozen.argmax() - 1]
    feed = judged_long(way, truths, pausing(LONG_FRAMES))
    assert way is Feed or (feed.overall["recall"], "frozen" in feed.codes) == (1, True)
    assert not [row for time, row in getattr(feed, "verified", ()) if 10.1 < seconds(time) < 12]


def test_an_estimator_that_repeats_old_frames_for_a_while_does_not_blind_the_tracker(way):
    frames = LONG_FRAMES - 0.6 * between(10, 14, LONG_FRAMES)
    feed = judged_long(way, true_poses(LONG), true_poses(frames), estimate_stamps=frames)
    assert feed.overall["coverage"] > 0.95


@pytest.mark.parametrize(("latency", "at"), [(2, 3.5), (1, 1.5), (2, 1.5), (0.02, 1)])
@pytest.mark.parametrize("is_alone", [True, False])
def test_an_early_step_is_told_from_one_of_both_clocks_however_slow_the_estimator(
    way, latency, at, is_alone
):
    stamps = FRAMES - 0.2 * (at < FRAMES) * (not is_alone)
    tracked = events("ground_truth", TIMES - 0.2 * (at < TIMES), TIMES, true_poses(TIMES))
    sent = events("estimate", stamps, FRAMES + latency, true_poses(FRAMES))
    assert ("clock_step" in way().play(tracked, sent).finish().codes) == is_alone


@pytest.mark.parametrize("seconds_away", [0.2, 0.45, 0.58])
def test_a_jump_to_a_pose_that_repeats_and_back_is_no_rest(way, seconds_away):
    truths = true_poses(TIMES)
    truths[between(4.5, 4.5 + seconds_away)] = (1.3, 0, 0, 0, 0, 0, 1)
    feed = judged(way, truths)
    assert feed.overall["recall"] == 1
    assert len(feed.having("no_ground_truth")) == pytest.approx(20 * seconds_away, abs=1.5)
