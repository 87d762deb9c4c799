"""An overloaded node keeps recall true."""

import numpy as np
import pytest

from rig.feed import Event, WakefulFeed, estimates, in_order, poses, truth
from rig.geometry import seconds, stamps
from rig.messages import ZEROS
from ros_adds.streams.messages import Detection, Poses


def overloaded(sent, cost=0.05):
    """On made-up time, in which scoring a frame takes `cost` seconds."""
    feed, events = WakefulFeed(), in_order(truth(0, 60, 50), sent)[::-1]
    while events or feed.monitor.is_busy:
        if not feed.monitor.is_busy:
            feed.clock.time = max(feed.now, events[-1].arrival)
        queued = []
        while events and events[-1].arrival <= feed.now:
            queued.append(events.pop())
        feed.step(queued, cost=cost)
    return feed.finish()


def stalled(feed, events):
    """All comes at once, and the first frame takes a second to score."""
    feed.clock.time = events[-1].arrival
    feed.step(events, cost=1)
    while feed.monitor.is_busy:
        feed.step([], cost=0.06)
    return feed.finish()


ALL = estimates(0, 60, 100)
FAILS = np.random.default_rng(0).random(len(ALL)) < 0.1
STREAMS = {
    "unusable poses": [
        bad if fails else good
        for good, bad, fails in zip(
            ALL, estimates(0, 60, 100, make=lambda _: ZEROS), FAILS, strict=True
        )
    ],
    "single silent frames": [each for each, fails in zip(ALL, FAILS, strict=True) if not fails],
    "long silences": [each for each in ALL if not 8 <= seconds(each.arrival) % 20 < 10],
}


@pytest.mark.parametrize("name", STREAMS)
def test_missed_frames_are_shed_in_the_same_proportion_as_scored_ones(name):
    overall = overloaded(STREAMS[name]).overall
    assert overall["skipped"]["overload"] > 4000
    assert overall["recall"] == pytest.approx(0.9, abs=0.02)


def test_a_backlog_is_shed_down_to_the_newest_frame():
    rows = stalled(WakefulFeed(), in_order(truth(0, 2.1), estimates(0, 2))).rows
    assert [row.frame.status for row in rows] == ["scored", *["overload"] * 38, "scored"]


def test_instances_are_shed_before_they_are_matched(monkeypatch):
    places = {f"o{k}": (k, 0, 1, 0, 0, 0, 1) for k in range(10)}
    feed, searches = (
        WakefulFeed(objects=list(places), **{f"{n}.ground_truth": n for n in places}),
        [],
    )
    search = feed.model.nearest_distances
    monkeypatch.setattr(
        feed.model, "nearest_distances", lambda *a: searches.append(1) or search(*a)
    )
    truths = [poses(n, stamps(100, 0, 1.1), lambda _, p=p: p) for n, p in places.items()]
    found = [
        Event(t, "estimate", Poses(t, [Detection("", "world", t, p) for p in places.values()]))
        for t in stamps(20, 0, 1)
    ]
    stalled(feed, in_order(*truths, found))
    assert (len(feed.having("overload")), feed.counts.correct, len(searches)) == (180, 20, 20)


def test_frames_whose_messages_the_node_dropped_are_not_missed():
    feed = WakefulFeed().play(truth(0, 2), estimates(0, 2))
    feed.monitor.excuse_lost({"estimate"})
    feed.play(truth(2, 5), estimates(4, 5)).finish()
    assert (feed.counts.missed, len(feed.having("overload"))) == (0, 40)
