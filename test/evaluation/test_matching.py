"""Matching instances, against trying every pair by brute force."""

from types import SimpleNamespace

import numpy as np
import pytest

from rig.geometry import blob, brute_adds, random_pose, seven
from ros_adds.evaluation.matching import match
from ros_adds.metrics.model import PointModel
from ros_adds.streams.lookup import LookupFailure
from ros_adds.streams.messages import Detection

POINTS = blob(40) + np.array([0.05, 0, 0])  # its origin lies off its centre
MODEL = PointModel(POINTS)


def greedily(errors):
    matched = {}
    while np.isfinite(errors).any():
        target, detection = np.unravel_index(errors.argmin(), errors.shape)
        matched[target] = detection
        errors[target] = errors[:, detection] = np.inf
    return matched


@pytest.mark.parametrize("spread", [0.02, 0.1, 1.0])
def test_the_pair_of_least_adds_goes_first(spread):
    rng = np.random.default_rng(1)
    for _ in range(40):
        truths = [random_pose(rng, spread) for _ in range(rng.integers(2, 7))]
        chosen = rng.integers(len(truths), size=rng.integers(1, len(truths) + 1))
        sizes = 10 ** rng.uniform(-3, -0.5, len(chosen))
        found = [
            truths[k] @ random_pose(rng, s, 10 * s) for k, s in zip(chosen, sizes, strict=True)
        ]
        is_hidden = rng.random(len(truths)) < 0.15
        errors = np.array([[brute_adds(t, e, POINTS) for e in found] for t in truths])
        errors[is_hidden] = np.inf
        target = SimpleNamespace(
            model=MODEL, settings=SimpleNamespace(estimate_offset=None), placed_by=lambda d: d.pose
        )
        steps = match(
            [target] * len(truths),
            [
                [LookupFailure.TRUTH if hidden else seven(truth)] * len(found)
                for truth, hidden in zip(truths, is_hidden, strict=True)
            ],
            [Detection("", "world", 0, seven(each)) for each in found],
        )
        with pytest.raises(StopIteration) as end:
            while True:
                next(steps)
        assert {t: each.detection for t, each in end.value.value.items()} == greedily(errors)
