"""Recall in simulated labs whose troubles are drawn at random, and combined."""

import pytest

from rig.feed import Feed
from rig.lab import Lab
from rig.replay import Replay

LABS = [*map(Lab.random, range(10)), *map(Lab.at_its_own_pace, range(27, 32))]


@pytest.mark.parametrize(("way", "tolerance"), [(Replay, 0.02), (Feed, 0.03)])
@pytest.mark.parametrize("lab", LABS, ids=lambda lab: f"{lab.seed} {lab.takes}")
def test_the_labs_recall_is_found(lab, way, tolerance):
    events, recall = lab.run()
    found = way(**lab.settings).play(events).finish().overall["recall"]
    assert found == pytest.approx(recall, abs=tolerance), lab
