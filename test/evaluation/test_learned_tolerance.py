"""The fit, against a known ellipsoid and against published trials."""

import numpy as np
import pytest

from rig.grasps import OBJECTS, learned_tallies, shares, trials
from ros_adds.errors import InputError
from ros_adds.evaluation.tolerance.grasps import Grasps, Tally
from ros_adds.evaluation.tolerance.learning import learn

WIDTHS = np.array([0.004, 0.01, 0.02, 6, 10, 15])  # where the odds are even
CENTRE = np.array([0.001, 0, -0.004, 0, 2, 0])


def errors_of(count, rng):
    return CENTRE + rng.normal(size=(count, 6)) * WIDTHS * 0.4


def grasps_of(errors, worked):
    correct = np.ones(len(errors), bool)
    return Grasps(errors[:, None], worked, correct, correct, correct, 0.1, np.zeros(6, bool))


def tried(errors, rng):
    chances = 1 / (1 + np.linalg.norm((errors - CENTRE) / WIDTHS, axis=1) ** 6)
    return grasps_of(errors, rng.random(len(errors)) < chances)


@pytest.mark.parametrize("success", [0.5, 0.8, 0.9])
def test_the_true_ellipsoid_is_found(success):
    rng = np.random.default_rng(0)
    found = learn(tried(errors_of(4000, rng), rng), success).tolerance
    assert found.widths == pytest.approx(WIDTHS * (1 / success - 1) ** (1 / 6), rel=0.15)
    assert found.centre / WIDTHS == pytest.approx(CENTRE / WIDTHS, abs=0.06)


def test_cross_validation_foretells_new_grasps():
    rng = np.random.default_rng(1)
    learned, new = learn(tried(errors_of(600, rng), rng), 0.8), tried(errors_of(9000, rng), rng)
    later = Tally.of(learned.tolerance.accepts(new), new.worked)
    assert shares([learned.validated]) == pytest.approx(shares([later]), abs=0.06)


def test_a_direction_that_was_never_varied_stays_narrow_and_is_marked():
    rng = np.random.default_rng(2)
    found = learn(tried(errors_of(300, rng) * [1, 1, 1, 1, 1, 0], rng), 0.8).tolerance
    assert found.widths[5] < 0.1
    assert found.is_cut.tolist() == [False] * 5 + [True]


def test_without_a_failure_it_holds_what_was_tried_and_no_larger_errors():
    errors, worked = np.random.default_rng(3).uniform(-1, 1, (40, 6)) * WIDTHS, np.ones(40, bool)
    found = learn(grasps_of(errors, worked), 0.8).tolerance
    assert found.accepts(grasps_of(errors, worked)).all()
    assert (found.widths < 2.2 * WIDTHS).all()


@pytest.mark.parametrize("seed", range(5))
def test_outcomes_that_are_a_toss_of_a_coin_are_refused(seed):
    rng = np.random.default_rng(seed)
    with pytest.raises(InputError, match="no range of errors"):
        learn(grasps_of(errors_of(100, rng), rng.random(100) < 0.5), 0.8)


def test_twenty_successes_do_not_show_a_probability_of_99_percent():
    with pytest.raises(InputError, match="no range of errors"):
        learn(grasps_of(errors_of(20, np.random.default_rng(0)), np.ones(20, bool)), 0.99)


@pytest.fixture(scope="module")
def objects(data):
    return [trials(name) for name in OBJECTS]


@pytest.mark.parametrize(("count", "least", "draws"), [(30, 0.85, 2), (100, 0.92, 1)])
def test_it_foretells_the_grasps_on_another_estimator(objects, count, least, draws):
    work, kept = shares(t for seed in range(draws) for t in learned_tallies(objects, count, seed))
    assert work >= least
    assert kept >= 0.66
