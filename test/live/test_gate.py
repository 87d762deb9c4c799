"""When the gate opens and closes, and which poses are verified, without ROS."""

import pytest

from rig.feed import WakefulFeed, estimates, in_order, poses, restamped, transforms, truth
from rig.geometry import EPOCH, SECOND, pose_at, seconds, stamps
from rig.messages import OTHER, ZEROS
from rig.results import ROOT
from ros_adds.formats.settings_files import read_settings
from ros_adds.settings.config import Config

ON_REQUEST = {
    **read_settings(ROOT / "config" / "on_request.yaml"),
    "estimate": "estimate",
    "ground_truth": "ground_truth",
}
AT_REST = pose_at(EPOCH)


def open_times(feed):
    return [seconds(time) for time, is_open in feed.gate if is_open]


def verified(feed):
    return [seconds(row.frame.stamp) for _, row in feed.verified]


def arriving(events, at):
    return [each._replace(arrival=EPOCH + round(at * SECOND)) for each in events]


def later(events, delay):
    return [each._replace(arrival=each.arrival + round(delay * SECOND)) for each in events]


def resting(stamp):
    """With the least noise that shows a tracker to be awake."""
    return (AT_REST[0] + 1e-7 * (stamp % 7), *AT_REST[1:])


def knocked(at, metres, duration):
    def pose(stamp):
        share = min(max(seconds(stamp) - at, 0) / duration, 1)
        return (AT_REST[0] + metres * share + 1e-7 * (stamp % 7), *AT_REST[1:])

    return pose


def request(at, make=resting):
    return poses("estimate", [EPOCH + round(at * SECOND)], make, latency=1.5)


def test_it_opens_at_min_frames():
    assert open_times(WakefulFeed().play(truth(0, 1), estimates(0, 1)))[0] == 0.2


STOPS = {
    "estimator": [truth(), estimates(0, 3), estimates(6, 10)],
    "mocap": [truth(0, 3), truth(6, 10), estimates()],
    "hidden body": [truth(0, 3), truth(3, 6, make=lambda _: ZEROS), truth(6, 10), estimates()],
}


@pytest.mark.parametrize("stopped", STOPS)
def test_it_closes_soon_after_a_stream_stops(stopped):
    times = open_times(WakefulFeed(min_recall=0).play(*STOPS[stopped]))
    assert 2.9 < max(time for time in times if time < 6) < 3.25


@pytest.mark.parametrize("stopped", STOPS)
def test_it_needs_min_frames_again_after_a_stop(stopped):
    times = open_times(WakefulFeed(min_recall=0).play(*STOPS[stopped]))
    assert min(time for time in times if time > 4) == pytest.approx(6.2, abs=0.011)


def test_it_closes_when_nothing_comes_at_all():
    feed = WakefulFeed().play(truth(0, 1), estimates(0, 1))
    assert (feed.closed_reason(0.1), feed.closed_reason(0.3)) == (
        None,
        "no valid ground truth is arriving",
    )


def test_a_slow_mocap_gets_three_periods():
    feed = WakefulFeed().play(truth(0, 10, 2, make=resting), estimates(0, 10, 2, make=resting))
    assert [feed.closed_reason(delay) is None for delay in (0.9, 1.6)] == [True, False]


def test_a_silent_estimator_leaves_it_open_for_miss_after_while_the_object_rests():
    feed = WakefulFeed().play(truth(make=resting), estimates(0, 3, make=resting))
    assert max(open_times(feed)) == pytest.approx(3.95, abs=0.011)


def test_one_lucky_frame_among_wrong_ones_does_not_open_it():
    wrong = estimates(0, 3, make=lambda _: OTHER) + estimates(3.05, 5, make=lambda _: OTHER)
    assert not open_times(WakefulFeed().play(truth(), wrong, estimates(3, 3.05)))


def test_one_lucky_frame_after_a_silence_does_not_open_it():
    assert not open_times(
        WakefulFeed(min_recall=0).play(truth(), estimates(0, 0.2), estimates(3, 3.05))
    )


def test_one_wrong_frame_closes_it():
    feed = WakefulFeed().play(
        truth(0, 2.1), estimates(0, 2), estimates(2, 2.05, make=lambda _: OTHER)
    )
    assert (max(open_times(feed)) < 2, feed.closed_reason()) == (
        True,
        "the newest frame is not correct",
    )


def test_a_republished_estimate_does_not_keep_it_open():
    again = [estimates(0, 2, make=resting)[-1]._replace(arrival=time) for time in stamps(20, 2, 10)]
    feed = WakefulFeed().play(truth(make=resting), estimates(0, 2, make=resting), again)
    assert max(open_times(feed)) < 3


def test_a_slow_estimator_gets_three_periods():
    feed = WakefulFeed().play(
        truth(0, 30, make=resting), poses("estimate", stamps(0.5, 0, 20), resting)
    )
    assert max(open_times(feed)) == pytest.approx(24, abs=0.6)


def test_a_new_threshold_judges_the_window_again():
    feed = WakefulFeed().play(truth(0, 2), estimates(0, 2, make=lambda _: OTHER))
    feed.monitor.reconfigure(Config({"model": "object", "threshold_m": 20, "window_frames": 7}))
    assert (feed.closed_reason(), len(feed.monitor.gates["object"].window)) == (None, 7)


def still(start, end):
    """The object rests, so an estimate is correct however old it is."""
    return truth(start, end, make=resting), estimates(start, end, make=resting)


(FIRST_TRUTH, FIRST_ESTIMATES), (LATER_TRUTH, LATER_ESTIMATES) = still(0, 2), still(2, 12)
STALE = {
    "both streams held, and ended": [arriving(each, 7) for each in still(2, 3)],
    "both streams 4 s late": [later(LATER_TRUTH, 4), later(LATER_ESTIMATES, 4)],
    "the mocap 4 s late": [later(LATER_TRUTH, 4), LATER_ESTIMATES],
    "the estimator 4 s late": [LATER_TRUTH, later(LATER_ESTIMATES, 4)],
    "the estimator's clock 4 s ahead": [
        truth(2, 20, make=resting),
        [restamped(each, 4 * SECOND) for each in LATER_ESTIMATES],
    ],
}


@pytest.mark.parametrize("has_run_before", [True, False], ids=["later", "from the start"])
@pytest.mark.parametrize("trouble", STALE)
class TestOldData:
    @pytest.fixture
    def feed(self, trouble, has_run_before):
        if not has_run_before and trouble == "both streams 4 s late":
            trouble = "both streams held, and ended"  # a delay that all share is another clock
        earlier = [FIRST_TRUTH, FIRST_ESTIMATES] * has_run_before
        return WakefulFeed(min_recall=0).play(*earlier, *STALE[trouble]).idle(2)

    def test_it_is_scored(self, feed):
        assert feed.overall["correct"] >= 20

    def test_it_never_opens_the_gate(self, feed):
        assert max(open_times(feed), default=0) < 3

    def test_it_is_never_verified(self, feed):
        assert max(verified(feed), default=0) < 2


def test_it_opens_again_once_the_streams_have_caught_up():
    held = [arriving(each, 6) for each in still(2, 6)]
    feed = WakefulFeed().play(*still(0, 2), *held, *still(6, 8))
    assert verified(feed)[40:] == pytest.approx([5 + k / 20 for k in range(1, 60)])
    assert feed.closed_reason() is None


@pytest.mark.parametrize("skew", [-1000, 1000])
def test_clocks_that_are_far_from_the_nodes_own_are_no_delay(skew):
    streams = [[restamped(each, skew * SECOND) for each in own] for own in (truth(), estimates())]
    assert len(verified(WakefulFeed().play(*streams))) == 200


def test_clocks_that_drift_apart_are_no_delay():
    streams = [
        [
            restamped(each, 1000 * SECOND)._replace(
                arrival=each.arrival + (each.arrival - EPOCH) // 10_000
            )
            for each in own
        ]
        for own in (truth(0, 600, 10), estimates(0, 600, 1))
    ]
    assert len(verified(WakefulFeed(max_age=0.03).play(*streams))) >= 599


def test_a_held_estimator_before_a_static_truth_is_not_verified():
    static = transforms("mug", [EPOCH], resting)[0]._replace(topic="/tf_static")
    sent = [restamped(each, 10**6 * SECOND) for each in FIRST_ESTIMATES + later(LATER_ESTIMATES, 4)]
    assert len(verified(WakefulFeed(ground_truth="/tf_static:mug").play([static], sent))) == 40


def test_exactly_the_correct_estimates_are_verified_also_while_the_gate_is_closed():
    right = stamps(20, 0, 5)[1::3]
    feed = WakefulFeed().play(
        truth(), estimates(0, 5, make=lambda t: pose_at(t) if t in right else OTHER)
    )
    assert ([row.frame.stamp for _, row in feed.verified], open_times(feed)) == (right, [])


class TestAnEstimatorOnRequest:
    def test_its_estimate_opens_the_gate_when_it_comes_for_miss_after(self):
        times = open_times(WakefulFeed(**ON_REQUEST).play(truth(make=resting), request(1)))
        assert (times[0], times[-1]) == (2.5, 7.5)

    def test_a_correct_retry_opens_it_after_a_wrong_estimate(self):
        feed = WakefulFeed(**ON_REQUEST).play(
            truth(make=resting), request(1, lambda _: OTHER), request(2.6)
        )
        assert (open_times(feed)[0], verified(feed)) == (4.1, [2.6])

    @pytest.mark.parametrize("duration", [0.001, 0.1, 0.5], ids=["a jump", "a knock", "a push"])
    def test_it_closes_when_the_object_moves(self, duration):
        feed = WakefulFeed(**ON_REQUEST).play(truth(make=knocked(4, 0.2, duration)), request(1))
        assert max(open_times(feed)) == pytest.approx(4 + duration * 0.015 / 0.2, abs=0.015)

    def test_it_stays_open_when_the_object_is_only_nudged(self):
        feed = WakefulFeed(**ON_REQUEST).play(truth(make=knocked(4, 0.005, 0.1)), request(1))
        assert max(open_times(feed)) == 7.5

    @pytest.mark.parametrize("at", [1.2, 2.4])
    @pytest.mark.parametrize("duration", [0.001, 0.1], ids=["a jump", "a knock"])
    def test_an_object_that_moved_during_the_inference_is_not_verified(self, at, duration):
        feed = WakefulFeed(**ON_REQUEST).play(truth(make=knocked(at, 0.2, duration)), request(1))
        assert (feed.counts.correct, verified(feed), open_times(feed)) == (1, [], [])

    def test_an_object_that_the_mocap_has_lost_is_not_verified(self):
        assert not verified(WakefulFeed(**ON_REQUEST).play(truth(0, 2, make=resting), request(1)))

    def test_a_camera_that_moves_is_not_an_object_that_moves(self):
        arm = transforms(
            "camera", stamps(50, 0, 10), lambda t: (max(seconds(t) - 3, 0), 0, 0, 0, 0, 0, 1)
        )
        seen = poses("estimate", [EPOCH + SECOND], resting, latency=1.5, frame="camera")
        assert (
            max(open_times(WakefulFeed(**ON_REQUEST).play(truth(make=resting), arm, seen))) == 7.5
        )

    def test_a_late_mocap_cannot_vouch_for_the_object(self):
        moved = knocked(2.2, 0.05, 0.1)
        late = later(truth(1.5, 10, make=moved), 0.8)
        assert not verified(
            WakefulFeed(**ON_REQUEST).play(truth(0, 1.5, make=moved), late, request(1))
        )

    @pytest.mark.parametrize("is_right", [True, False])
    def test_a_retry_on_the_same_image_decides(self, is_right):
        first, retry = (resting, lambda _: OTHER)[:: -1 if is_right else 1]
        feed = WakefulFeed(**ON_REQUEST)
        feed.play(truth(0, 4, make=resting), request(1, first), later(request(1, retry), 1))
        assert (feed.closed_reason() is None) == is_right


@pytest.mark.parametrize("trouble", ["both streams held, and ended", "both streams 4 s late"])
def test_a_reset_does_not_make_old_data_new(trouble):
    old = in_order(*STALE[trouble])
    half = len(old) // 2 * (trouble == "both streams 4 s late")
    feed = WakefulFeed().play(FIRST_TRUTH, FIRST_ESTIMATES, old[:half])
    feed.monitor.reset()
    assert max(verified(feed.play(old[half:]))) < 2


def test_a_slow_estimators_frame_from_before_a_knock_does_not_open_it_again():
    slow = poses("estimate", stamps(0.5, 0, 13), resting, latency=0.8)
    feed = WakefulFeed().play(truth(0, 14, make=knocked(12.1, 0.05, 0.1)), slow)
    assert max(open_times(feed)) == pytest.approx(12.12, abs=0.02)


def test_a_few_stamps_from_the_future_do_not_keep_it_closed():
    sent = estimates(0, 7, latency=0.03)
    sent[60:63] = [restamped(each, 4 * SECOND) for each in sent[60:63]]
    feed = WakefulFeed(min_recall=0).play(truth(0, 7), sent)
    assert all(is_open for time, is_open in feed.gate if 5 < seconds(time) < 6.9)
