"""Recall in simulated labs whose troubles are drawn at random, and combined."""

import pytest

from rig.feed import Feed
from rig.lab import Lab
from rig.replay import Replay

SEEDS = range(30)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_recording_gives_the_labs_recall(seed):
    lab = Lab.random(seed)
    events, recall = lab.run()
    found = Replay(**lab.settings).play(events).finish().overall["recall"]
    assert found == pytest.approx(recall, abs=0.02), lab


@pytest.mark.parametrize("seed", SEEDS)
def test_the_live_evaluator_gives_the_labs_recall(seed):
    lab = Lab.random(seed)
    events, recall = lab.run()
    found = Feed(**lab.settings).play(events, wake_period=0.1).finish().overall["recall"]
    assert found == pytest.approx(recall, abs=0.03), lab
