"""Segments, wild stamps and foreign clocks."""

from dataclasses import replace

import pytest

from rig.feed import Feed, estimates, restamped, transforms, truth
from rig.geometry import EPOCH, SECOND, stamps
from rig.messages import OTHER
from rig.replay import Replay
from rig.results import Counts

pytestmark = pytest.mark.parametrize("way", [Replay, Feed])

IDENTITY = (0.0,) * 6 + (1.0,)


def stepped(events, back, at=10):
    """From a moment on, the stamps are that many seconds less."""
    shift = -round(back * SECOND)
    return [
        shifted(each, shift) if each.message.stamp >= EPOCH + at * SECOND else each
        for each in events
    ]


def shifted(event, shift):
    moved = restamped(event, shift)
    return moved._replace(
        message=replace(moved.message, are_transforms=event.message.are_transforms)
    )


def late(events, seconds):
    return [each._replace(arrival=each.arrival + round(seconds * SECOND)) for each in events]


def static(pose):
    return [transforms("mug", [EPOCH], lambda _: pose)[0]._replace(topic="/tf_static")]


@pytest.mark.parametrize("back", [1, 100])
@pytest.mark.parametrize(("estimator", "mocap"), [(0.1, 0), (3, 0), (0, 0.5)])
def test_both_clocks_step_back_and_each_frame_meets_its_own_truth(way, back, estimator, mocap):
    streams = truth(0, 20, latency=mocap), estimates(0, 20, latency=estimator)
    feed = way().play(*(stepped(each, back) for each in streams)).finish()
    assert [(row.frame.segment, row.correct) for row in feed.rows] == [(0, True)] * 200 + [
        (1, True)
    ] * 200


def test_links_of_tf_step_back_with_the_ground_truth(way):
    mount = transforms("lens", stamps(50, 0, 20), lambda _: IDENTITY)
    streams = truth(0, 20), estimates(0, 20, frame="lens", latency=0.1), mount
    feed = way().play(*(stepped(each, 3) for each in streams)).finish()
    assert feed.counts == Counts(scored=400, correct=400, missed=0)


@pytest.mark.parametrize("whose", [0, 1], ids=["the tracker's", "the estimator's"])
def test_a_clock_that_steps_back_alone_is_an_error(way, whose):
    streams = [truth(0, 20), estimates(0, 20, latency=0.1)]
    streams[whose] = stepped(streams[whose], 3)
    assert "stepped back by 3.0 s" in way().play(*streams).finish().notices["clock_step"].text


@pytest.mark.parametrize("shift", [-60, 60, -1.6e9])
def test_a_link_on_another_clock_has_no_effect(way, shift):
    foreign = [
        shifted(each, round(shift * SECOND)) for each in transforms("odom", stamps(30, 0, 30))
    ]
    tag = late(transforms("tag", stamps(20, 0, 12)), 0.2)
    feed = way(estimate="/tf:tag", ground_truth="/tf:mug")
    feed.play(transforms("mug", stamps(100, 0, 30)), tag, stepped(foreign, 20)).finish()
    assert feed.overall["recall"] == pytest.approx(12 / 29.8, abs=0.002)


def test_mixed_latencies_on_one_topic_lose_no_frame(way):
    lateness = {"a": 0.05, "b": 2.5, "c": 8}
    tags = [late(transforms(name, stamps(20, 0, 20)), each) for name, each in lateness.items()]
    own = {f"{name}.estimate": f"/tf:{name}" for name in lateness}
    feed = way(objects=list(lateness), ground_truth="/tf:mug", **own)
    feed.play(transforms("mug", stamps(100, 0, 20)), *tags).finish()
    assert feed.counts == Counts(scored=1200, correct=1200, missed=0)


def test_two_objects_on_tf_with_time_offsets(way):
    offsets = {"a": 500, "b": -70}
    tags = [
        [shifted(each, -offset * SECOND) for each in transforms(name, stamps(20, 0, 20))]
        for name, offset in offsets.items()
    ]
    own = {f"{name}.estimate": f"/tf:{name}" for name in offsets}
    own |= {f"{name}.time_offset": offset for name, offset in offsets.items()}
    feed = way(objects=list(offsets), ground_truth="/tf:mug", **own)
    feed.play(transforms("mug", stamps(100, 0, 20)), *tags).finish()
    assert feed.counts == Counts(scored=800, correct=800, missed=0)


@pytest.mark.parametrize("place", [0, 77, 199])
@pytest.mark.parametrize("shift", [-1e9, -30, 5, 30, 1e8])
def test_a_wild_stamp_against_a_static_truth_invents_no_miss(way, place, shift):
    sent = estimates(make=lambda _: OTHER, latency=0.05)
    wild = restamped(sent[place], round(shift * SECOND))
    wild = wild._replace(arrival=wild.arrival + (1 if place else -1))
    feed = way(ground_truth="/tf_static:mug").play(static(OTHER), sent, [wild]).finish()
    assert feed.counts == Counts(scored=200, correct=200, missed=0)


def test_an_estimator_that_dies_before_a_static_truth_misses_the_rest(way):
    chatter = transforms("arm", stamps(10, 0, 10.1))
    feed = way(ground_truth="/tf_static:mug")
    feed.play(static(OTHER), estimates(0, 2, make=lambda _: OTHER), chatter).finish()
    assert feed.overall["recall"] == pytest.approx(0.2, abs=0.005)


@pytest.mark.parametrize("off_clock", ["estimate", "ground_truth"])
def test_latency_allows_for_time_offset(way, off_clock):
    streams = {"ground_truth": truth(), "estimate": estimates(latency=0.1)}
    shift = -5 * SECOND if off_clock == "estimate" else 5 * SECOND
    streams[off_clock] = [restamped(each, shift) for each in streams[off_clock]]
    feed = way(time_offset=5).play(*streams.values()).finish()
    assert feed.overall["latency_s"]["median"] == pytest.approx(0.1)
