"""An overloaded node keeps recall true."""

import numpy as np
import pytest

from rig.feed import Event, Feed, estimates, in_order, poses, truth
from rig.geometry import SECOND, seconds, stamps
from rig.messages import ZEROS
from ros_adds.streams.messages import Detection, Poses


def overloaded(sent, cost=0.05):
    """Runs the node's loop on made-up time, in which scoring a frame takes `cost` seconds."""
    feed, events = Feed(), in_order(truth(0, 60, 50), sent)[::-1]
    monitor, now = feed.monitor, events[-1].arrival
    while events or monitor.backlog:
        now = now if monitor.backlog else max(now, events[-1].arrival)
        while events and events[-1].arrival <= now:
            arrival, topic, message = events.pop()
            feed.evaluator.add(topic, message, arrival)
        feed.evaluator.now = now
        monitor.align(now)
        monitor.backlog.shed(now)
        while monitor.backlog:
            monitor.count(outcome := monitor.score_next(), now)
            if getattr(outcome, "status", None) == "scored":
                break
        now += round(cost * SECOND)
    return feed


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
    feed = Feed()
    for arrival, topic, message in in_order(truth(0, 2.1), estimates(0, 2)):
        feed.evaluator.add(topic, message, arrival)
    feed.monitor.align(0)
    feed.monitor.backlog.shed(SECOND)
    assert [feed.monitor.score_next().status for _ in range(40)] == ["overload"] * 39 + ["scored"]


def test_instances_are_shed_before_they_are_matched(monkeypatch):
    places = {f"o{k}": (k, 0, 1, 0, 0, 0, 1) for k in range(10)}
    feed, searches = Feed(objects=list(places), **{f"{n}.ground_truth": n for n in places}), []
    search = feed.model.relative_adds
    monkeypatch.setattr(feed.model, "relative_adds", lambda *a: searches.append(1) or search(*a))
    truths = [poses(n, stamps(100, 0, 1.1), lambda _, p=p: p) for n, p in places.items()]
    found = [
        Event(t, "estimate", Poses(t, [Detection("", "world", t, p) for p in places.values()]))
        for t in stamps(20, 0, 1)
    ]
    for arrival, topic, message in in_order(*truths, found):
        feed.evaluator.add(topic, message, arrival)
    feed.monitor.align(0)
    feed.monitor.backlog.shed(SECOND)
    feed.finish()
    assert (len(feed.having("overload")), feed.counts.correct, len(searches)) == (190, 10, 10)


def test_frames_whose_messages_the_node_dropped_are_not_missed():
    feed = Feed().play(truth(0, 2), estimates(0, 2))
    feed.evaluator.excuse_lost({"estimate"})
    feed.play(truth(2, 5), estimates(4, 5)).finish()
    assert (feed.counts.missed, len(feed.having("overload"))) == (0, 40)
