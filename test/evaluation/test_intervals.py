"""Intervals hold a known truth when failures are rare and long, and are no wider than need be."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from ros_adds.evaluation.comparison import figure
from ros_adds.evaluation.findings.history import Series
from ros_adds.evaluation.intervals import Outcomes, interval, share_of

SEEDS = range(300)


def outcomes(correct):
    own = Outcomes()
    for each in correct.tolist():
        own.add([bool(each)])
    return own


def minute(seed, recall, failure_s, rate):
    """Failures begin at random and may overlap, so a moment is free of them with exp(-density)."""
    rng, times = np.random.default_rng(seed), np.arange(60 * rate) / rate
    count = rng.poisson(-np.log(recall) * (60 + failure_s) / failure_s)
    since = times[:, None] - rng.uniform(-failure_s, 60, count)
    return ~((since >= 0) & (since < failure_s)).any(axis=1)


def scenes(recalls):
    times = np.arange(50.0)
    return {(str(k), "mug"): Series(times, 1.0 * (times < 50 * r)) for k, r in enumerate(recalls)}


@pytest.mark.parametrize("recall", [0.5, 0.8, 0.9, 0.97])
@pytest.mark.parametrize(("failure_s", "rate"), [(0.5, 30), (2, 30), (5, 10), (5, 30), (5, 120)])
def test_a_minute_holds_its_recall(recall, failure_s, rate):
    found = [interval([outcomes(minute(seed, recall, failure_s, rate))]) for seed in SEEDS]
    assert np.mean([low <= recall <= high for low, high in found]) >= 0.88


@pytest.mark.parametrize("count", [3, 5, 8, 12, 20])
@pytest.mark.parametrize(("good", "bad"), [(1, 0), (0.96, 0.2)])
def test_a_study_holds_its_recall_where_one_scene_in_ten_fails(count, good, bad):
    fails = np.random.default_rng(count).random((len(SEEDS), count)) < 0.1
    found = [figure(scenes(np.where(each, bad, good))) for each in fails]
    assert np.mean([low <= 0.9 * good + 0.1 * bad <= high for _, low, high in found]) >= 0.88


@pytest.mark.parametrize(("good", "bad"), [(3, 0), (0, 3), (18, 2), (10, 10)])
def test_scenes_that_work_or_fail_get_jeffreys_interval(good, bad):
    low, high = stats.beta.ppf([0.025, 0.975], good + 0.5, bad + 0.5)
    right = [good / (good + bad), low if good else 0, high if bad else 1]
    assert list(figure(scenes([1] * good + [0] * bad))) == approx(right, abs=0.02)


def test_objects_that_fail_together_are_no_further_evidence():
    one = outcomes(minute(0, 0.7, 5, 30))
    assert interval([one] * 10) == approx(interval([one]))


def test_a_longer_run_is_surer():
    lows = [interval([outcomes(np.ones(30 * seconds))])[0] for seconds in (60, 600, 3600)]
    assert np.all(np.greater(lows, [0.75, 0.84, 0.92]))


def test_the_plots_the_summary_and_a_study_of_one_recording_agree():
    correct = 1.0 * minute(1, 0.7, 2, 30)
    right = approx([correct.mean(), *interval([outcomes(correct)])], abs=0.01)
    assert list(share_of(correct)) == right
    assert list(figure({("a", "mug"): Series(np.arange(len(correct)), correct)})) == right


@pytest.mark.parametrize("value", [0, 1])
def test_one_frame_says_little(value):
    low, high = interval([Outcomes(), outcomes(np.array([value]))])
    assert (low <= value <= high, high - low > 0.8) == (True, True)
