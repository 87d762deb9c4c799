"""AUC and quantiles, against their definitions."""

import math

import numpy as np
import pytest

from rig.results import picked
from ros_adds.metrics.distribution import Distribution


def distribution(values, **options):
    result = Distribution(**options)
    for value in values:
        result.add([value])
    return result


@pytest.mark.parametrize(
    ("errors", "missed", "areas"),
    [
        pytest.param([0.09], 0, {"exact": 0.1, "posecnn": 1.0}, id="one error"),
        pytest.param([0.02, 0.04], 0, {"exact": 0.7, "posecnn": 0.9}, id="two errors"),
        pytest.param(
            [0.02, 0.04, 0.5], 1, {"exact": 0.35, "posecnn": 0.45}, id="a gross error and a miss"
        ),
        pytest.param([], 3, {"exact": 0, "posecnn": 0}, id="only misses"),
    ],
)
class TestTheAreaUnderTheCurve:
    def test_the_exact_one_is_the_integral(self, errors, missed, areas):
        assert distribution(errors).auc(missed) == pytest.approx(areas["exact"])

    def test_posecnns_takes_each_step_at_its_top(self, errors, missed, areas):
        assert distribution(errors).auc_posecnn(missed) == pytest.approx(areas["posecnn"])


VALUES = np.random.default_rng(0).lognormal(-4, 1, 5001)


def pooled_statistics(exact_up_to):
    parts = [distribution(part, exact_up_to=exact_up_to) for part in np.array_split(VALUES, 3)]
    return Distribution.pooled(parts).statistics()


@pytest.mark.parametrize(
    ("exact_up_to", "tolerance"),
    [pytest.param(math.inf, 1e-12, id="kept"), pytest.param(100, 1e-3, id="binned")],
)
def test_pooled_parts_have_the_quantiles_of_the_whole(exact_up_to, tolerance):
    expected = {"median": np.median(VALUES), "p95": np.quantile(VALUES, 0.95)}
    assert picked(pooled_statistics(exact_up_to), expected) == pytest.approx(
        expected, rel=tolerance
    )


@pytest.mark.parametrize("exact_up_to", [math.inf, 100], ids=["kept", "binned"])
def test_pooled_parts_have_the_exact_mean_and_maximum(exact_up_to):
    expected = {"mean": VALUES.mean(), "max": VALUES.max()}
    assert picked(pooled_statistics(exact_up_to), expected) == pytest.approx(expected, rel=1e-12)
