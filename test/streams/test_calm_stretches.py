"""A recording's calm stretches pass the tracker's filters by, and come out as they would have."""

import numpy as np
import pytest

from rig.geometry import EPOCH, SECOND
from rig.lab import in_bursts, true_poses
from ros_adds.streams.faults.calm import calm_stretches
from ros_adds.streams.ground_truth import GroundTruthStream
from ros_adds.streams.messages import Source
from ros_adds.streams.pose_buffer import PoseBuffer
from ros_adds.streams.routes import DIRECT, Route
from ros_adds.timing.timeline import Timeline


def troubled(seed):
    """A minute of a mocap with jitter, and with each fault at some random moments."""
    rng = np.random.default_rng(seed)
    rate = rng.choice([60, 120, 240])
    times = np.arange(0, 60, 1 / rate)
    poses = true_poses(times) + rng.normal(0, 1e-5, (len(times), 7))
    times += rng.uniform(0, 0.3 / rate, len(times))
    kept = np.ones(len(times), bool)
    for fault in rng.permutation(7):
        start = (1 + fault * 8 + rng.integers(4)) * rate + rng.integers(rate)
        span = slice(start, start + rng.integers(1, rate // 2))
        if fault == 0:
            poses[span] = poses[start]
        elif fault == 1:
            poses[span] = rng.choice([0, np.nan])
        elif fault == 2:
            poses[span] = (0, 0, 0, 0, 0, 0, 1)
        elif fault == 3:
            poses[span, 0] += 0.3
        elif fault == 4:
            poses[start:, 1] += 0.3
        elif fault == 5:
            kept[span] = False
        else:
            times[start : start + 8] = in_bursts(times[start : start + 8], 8, 1e-6)
    stamps = EPOCH + np.rint(times[kept] * SECOND).astype(np.int64)
    return stamps.tolist(), list(map(tuple, poses[kept].tolist()))


def through(route, stamps, poses):
    buffer = PoseBuffer(SECOND // 10, 1000 * SECOND)
    stream = GroundTruthStream(Source("truth"), buffer, 10 * SECOND, drop_repeats=True)
    stream.begin(Timeline(), route)
    for stamp, pose in zip(stamps, poses, strict=True):
        stream.add((stamp, "world", pose), stamp)
    stream.flush()
    return buffer, stream.status()


@pytest.mark.parametrize("seed", range(20))
def test_the_same_samples_come_out_as_one_by_one(seed):
    (live, said_live), (recorded, said) = (through(r, *troubled(seed)) for r in (DIRECT, Route()))
    assert [recorded.at(t)[0] for t in recorded.times] == [live.at(t)[0] for t in live.times]
    # A bunch is spread at the period as measured, and the two measure over different samples.
    assert np.abs(np.subtract(recorded.times, live.times)).max() < SECOND // 2000
    assert (said.swaps, said.longest_freeze) == (said_live.swaps, said_live.longest_freeze)


def test_most_of_a_troubled_minute_is_calm():
    stamps, poses = troubled(0)
    assert sum(map(len, calm_stretches(stamps, poses, 0))) > 0.8 * len(stamps)
