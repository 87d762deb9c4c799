"""Recall, AUC and quantiles, against their definitions."""

import math

import numpy as np
import pytest

from rig.geometry import SECOND
from ros_adds.live.window import RollingWindow
from ros_adds.metrics.distribution import Distribution


def distribution(values, **options):
    result = Distribution(**options)
    for value in values:
        result.add(value)
    return result


@pytest.mark.parametrize(
    ("errors", "missed", "exact", "posecnn"),
    [
        ([0.09], 0, 0.1, 1.0),
        ([0.02, 0.04], 0, 0.7, 0.9),
        ([0.02, 0.04, 0.5], 1, 0.35, 0.45),
        ([], 3, 0, 0),
    ],
)
def test_both_areas(errors, missed, exact, posecnn):
    assert distribution(errors).auc(missed) == pytest.approx(exact)
    assert distribution(errors).auc_posecnn(missed) == pytest.approx(posecnn)


@pytest.mark.parametrize(("exact_up_to", "tolerance"), [(math.inf, 1e-12), (100, 1e-3)])
def test_quantiles_of_pooled_parts(exact_up_to, tolerance):
    values = np.random.default_rng(0).lognormal(-4, 1, 5001)
    parts = [distribution(part, exact_up_to=exact_up_to) for part in np.array_split(values, 3)]
    found = Distribution.pooled(parts).statistics()
    assert [found["median"], found["p95"]] == pytest.approx(
        np.quantile(values, [0.5, 0.95]), rel=tolerance
    )
    assert [found["mean"], found["max"]] == pytest.approx([values.mean(), values.max()], rel=1e-12)


@pytest.mark.parametrize("frames", [None, 17])
def test_the_window_equals_a_recount(frames):
    rng, window, seen = np.random.default_rng(1), RollingWindow(0.02, 2, frames), []
    for stamp in np.cumsum(rng.integers(0, 5, 500) * SECOND // 10).tolist():
        error = math.inf if rng.random() < 0.2 else rng.exponential(0.03)
        window.add(stamp, error, error)
        seen.append((stamp, error))
        inside = np.array(
            [e for t, e in seen if frames or t > stamp - 2 * SECOND][-(frames or 0) :]
        )
        assert window.recall == pytest.approx(np.mean(inside < 0.02))
        assert window.auc == pytest.approx(np.mean(np.maximum(0, 1 - inside / 0.1)))
