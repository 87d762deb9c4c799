"""The tracker's filters give the same for a recording's large batches as for the node's small."""

import numpy as np
import pytest

from rig.lab import Lab
from ros_adds.formats.sources import plan_for
from ros_adds.settings.config import Config
from ros_adds.streams.inputs import Streams


def mended(messages, cuts):
    """The poses in order, with None where the body counts as hidden."""
    streams, placed = Streams(plan_for(Config({"model": "object"}), str, bool)), []
    for start, end in zip([0, *cuts], [*cuts, len(messages)], strict=True):
        placed += streams.add(messages[start:end], final=end == len(messages))
    poses = [pose for _, samples in placed for pose in samples.poses.tolist()]
    return [None if np.isnan(pose[0]) else pose for pose in poses]


@pytest.mark.parametrize("seed", range(20))
def test_any_batching_hides_the_same_samples(seed):
    lab = Lab.random(seed)
    lab.faults += [("frozen", 1, 1.5), ("swapped", 2, 2.5)]
    events, _ = lab.run()
    messages = [(e.topic, e.message, e.arrival) for e in events if e.topic == "ground_truth"]
    cuts = np.cumsum(np.random.default_rng(seed).integers(1, 20, len(messages)))
    whole, in_pieces = mended(messages, []), mended(messages, cuts[cuts < len(messages)].tolist())
    assert whole.count(None) >= 0.95 * lab.mocap_rate
    # A stream that opens with a bunch loses it, unless the same batch shows the period.
    assert in_pieces[6:] == whole[-len(in_pieces) + 6 :]
