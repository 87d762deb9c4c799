"""A recording is replayed in pieces of some seconds, and no result may depend on where they end."""

import math

import pytest

from rig.feed import Event, Feed, estimates, pose_at, poses, stamps, truth
from rig.geometry import EPOCH, SECOND, K, seconds
from rig.replay import Replay
from ros_adds.streams.messages import CameraInfo, Detection, Poses
from ros_adds.workflows.replay.spool import BLOCK_SPAN

EDGE = -EPOCH % BLOCK_SPAN / SECOND  # seconds to the first end of a piece


def said(stamp, pose, latency):
    message = Poses(stamp, [Detection("", "world", stamp, pose)])
    return Event(stamp + round(latency * SECOND), "estimate", message)


def beside(stamp):
    x, *rest = pose_at(stamp)
    return (x + 1, *rest)


def test_a_rest_does_not_hide_that_the_estimator_went_silent_after_it():
    def circling(stamp):
        angle = seconds(stamp) - min(max(seconds(stamp) - EDGE - 0.3, 0), 1)
        return (0.2 * math.sin(angle), 0.2 * math.cos(angle), 0.8, 0.0, 0.0, 0.0, 1.0)

    tracked, sent = truth(0, EDGE + 7, 50, make=circling), estimates(0, EDGE + 3, 20, make=circling)
    assert len(Replay().play(tracked, sent).finish().having("missed")) == pytest.approx(80, abs=1)


@pytest.mark.parametrize("way", [Replay, Feed])
def test_a_second_answer_to_one_image_is_as_late_as_it_came(way):
    stamp = EPOCH + 2 * SECOND
    sent = [said(stamp, beside(stamp), 0.01), said(stamp, pose_at(stamp), 2)]
    _, retry = way(expected_rate=0).play(truth(0, 6), sent).finish().rows
    assert (retry.correct, retry.graspable_on_arrival) == (True, False)


def test_of_two_estimates_with_one_stamp_the_first_to_come_is_scored():
    first = [said(t, pose_at(t), 0.04) for t in stamps(20, EDGE + 3, EDGE + 4)]
    again = [said(t, beside(t), 3.04) for t in stamps(20, EDGE + 1, EDGE + 6)]
    feed = Replay().play(truth(0, EDGE + 10), first, again).finish()
    shared = {each.message.stamp for each in first} & {each.message.stamp for each in again}
    assert [row.correct for row in feed.having("scored") if row.frame.stamp in shared] == [
        True
    ] * 20


def test_one_instance_is_absent_only_until_it_returns():
    end = EDGE + 12
    present = [t for t in stamps(50, 0, end) if not EDGE - 3 < seconds(t) < EDGE + 5]
    lists = [
        Event(t, "found", Poses(t, [Detection("mug", "world", t, pose_at(t), 0.9)]))
        for t in stamps(10, 0, end)
    ]
    for each in (each for each in lists if each.message.stamp in present):
        stamp = each.message.stamp
        each.message.detections.append(Detection("mug", "world", stamp, beside(stamp), 0.8))
    truths = {"a.ground_truth": "a", "b.ground_truth": "b"}
    feed = Replay(max_latency=2, estimate="found:mug", objects=["a", "b"], **truths)
    feed.play(poses("a", stamps(50, 0, end)), poses("b", present, make=beside), lists).finish()
    (aligner,) = feed.evaluator.aligners.values()
    assert aligner.absences["b"].duration / SECOND == pytest.approx(8, abs=0.05)


def test_an_estimate_that_waits_does_not_end_the_notice_of_missing_depth_images():
    feed = Feed(camera_info="info", depth="depth")
    info = Event(EPOCH, "info", CameraInfo(EPOCH, "world", 640, 480, K.ravel().tolist()))
    feed.play([info], truth(0, 3), estimates(0, 3, latency=0.02))
    assert "No depth image" in feed.notices["camera"].text
