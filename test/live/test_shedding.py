"""An overloaded node keeps recall true."""

import numpy as np
import pytest

from rig.feed import Feed, estimates, in_order, truth
from rig.geometry import SECOND, seconds
from rig.messages import ZEROS


def overloaded(sent, cost=0.05):
    """Runs the node's loop on made-up time, in which scoring a frame takes `cost` seconds."""
    feed, events = Feed(), in_order(truth(0, 60, 50), sent)[::-1]
    monitor, now = feed.monitor, events[-1].arrival
    while events or monitor.backlog:
        now = now if monitor.backlog else max(now, events[-1].arrival)
        while events and events[-1].arrival <= now:
            arrival, topic, message = events.pop()
            feed.evaluator.add(topic, message, arrival)
        monitor.align(now, now)
        monitor.shed(now)
        scored = feed.evaluator.totals["object"].counts["scored"]
        while monitor.backlog and feed.evaluator.totals["object"].counts["scored"] == scored:
            monitor.step()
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
