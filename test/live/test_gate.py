"""When the gate opens and closes, without ROS."""

import pytest

from rig.feed import Feed, estimates, poses, truth
from rig.geometry import EPOCH, SECOND, seconds, stamps
from rig.messages import OTHER, ZEROS
from ros_adds.settings.config import Config


def open_times(feed):
    return [seconds(time) for time, is_open in feed.gate if is_open]


def test_it_opens_at_min_frames():
    assert open_times(Feed().play(truth(0, 1), estimates(0, 1)))[0] == 0.2


@pytest.mark.parametrize("stopped", ["estimator", "mocap", "hidden body"])
def test_it_closes_when_a_stream_stops_and_needs_min_frames_again(stopped):
    if stopped == "estimator":
        events = truth(), estimates(0, 3), estimates(6, 10)
    else:
        hidden = truth(3, 6, make=lambda _: ZEROS) if stopped == "hidden body" else []
        events = truth(0, 3), hidden, truth(6, 10), estimates()
    times = open_times(Feed(min_recall=0).play(*events))
    assert 2.9 in times
    assert [time for time in times if time > 4][0] == pytest.approx(6.2)


def test_it_closes_when_nothing_comes_at_all():
    feed = Feed().play(truth(0, 1), estimates(0, 1))
    assert feed.closed_reason(0.5) is None
    assert "ground truth" in feed.closed_reason(1.1)


def test_one_lucky_frame_does_not_open_it():
    wrong = estimates(0, 3, make=lambda _: OTHER) + estimates(3.05, 5, make=lambda _: OTHER)
    assert not open_times(Feed().play(truth(), wrong, estimates(3, 3.05)))
    assert not open_times(Feed(min_recall=0).play(truth(), estimates(0, 0.2), estimates(3, 3.05)))


def test_one_wrong_frame_closes_it():
    feed = Feed().play(truth(0, 3), estimates(0, 2), estimates(2, 2.05, make=lambda _: OTHER))
    assert max(open_times(feed)) <= 2
    assert "not correct" in feed.closed_reason(-0.5)


def test_a_stale_backlog_does_not_open_it():
    backlog = [(EPOCH + 5 * SECOND, *rest) for _, *rest in estimates(0, 3)]
    feed = Feed().play(truth(), backlog)
    assert feed.overall["correct"] == 60
    assert not open_times(feed)


def test_a_republished_estimate_does_not_keep_it_open():
    again = [(time, *estimates(0, 2)[-1][1:]) for time in stamps(20, 2, 10)]
    feed = Feed().play(truth(), estimates(0, 2), again)
    assert max(open_times(feed)) < 3
    assert feed.overall["missed"] > 150


def test_a_slow_estimator_gets_three_periods():
    feed = Feed().play(truth(0, 30), poses("estimate", stamps(0.5, 0, 20)))
    assert max(open_times(feed)) == pytest.approx(24)


def test_a_new_threshold_judges_the_window_again():
    feed = Feed().play(truth(0, 2), estimates(0, 2, make=lambda _: OTHER))
    assert feed.closed_reason() is not None
    feed.monitor.reconfigure(Config({"model": "object", "threshold_m": 20, "window_frames": 7}))
    assert feed.closed_reason() is None
    assert len(feed.monitor.gates["object"].window) == 7


def test_a_backlog_is_shed_down_to_the_newest_frame():
    feed = Feed()
    for arrival, topic, message in truth(0, 2) + estimates(0, 2):
        feed.evaluator.add(topic, message, arrival)
    feed.monitor.align(0, 0)
    feed.monitor.shed(SECOND)
    assert [feed.monitor.step().status.value for _ in range(40)] == ["overload"] * 39 + ["scored"]
