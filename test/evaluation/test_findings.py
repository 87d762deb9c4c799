"""Findings name what was planted, and next to nothing else."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d

from ros_adds.evaluation.findings.dependence import dependences, useful_score
from ros_adds.evaluation.findings.history import ESTIMATE, TRUTH, History
from ros_adds.evaluation.findings.patterns import wrong_turns
from ros_adds.evaluation.intervals import Outcomes, interval

RATE = 30
RANGES = {
    "distance_m": (0.5, 2.5),
    "speed_m_s": (0, 0.6),
    "turn_deg_s": (0, 90),
    "view_azimuth_deg": (-180, 180),
    "view_elevation_deg": (-40, 60),
    "score": (0, 1),
}


def recording(seed, seconds, cause=None):
    """Each condition wanders by itself. Frames fail in stretches of 2 s, or by the cause."""
    rng, count = np.random.default_rng(seed), seconds * RATE
    columns = {"stamp_ns": np.arange(count) * 1e9 / RATE}
    for name, (low, high) in RANGES.items():
        ranks = (
            gaussian_filter1d(rng.normal(size=count), rng.uniform(0.5, 3) * RATE)
            .argsort()
            .argsort()
        )
        columns[name] = low + (high - low) * ranks / count
    failed = (rng.random(seconds // 2) < 0.3).repeat(2 * RATE)
    if cause:
        share = (columns[cause] - RANGES[cause][0]) / np.ptp(RANGES[cause])
        failed = rng.random(count) < np.where((share > 0.5) != (cause == "score"), 0.6, 0.05)
    return History(columns | {"correct": 1.0 - failed, "visible_fraction": np.full(count, np.nan)})


def conditions(history):
    return [each.condition for each in (*dependences(history), *useful_score(history))]


@pytest.mark.parametrize("cause", RANGES)
def test_a_planted_cause_is_named(cause):
    assert sum(cause in conditions(recording(seed, 90, cause)) for seed in range(20)) >= 19


@pytest.mark.parametrize("seconds", [30, 60, 200])
def test_failures_that_depend_on_nothing_seldom_get_a_finding(seconds):
    assert np.mean([bool(conditions(recording(seed, seconds))) for seed in range(150)]) < 0.05


@pytest.mark.parametrize("seconds", [30, 120])
def test_the_interval_holds_the_true_recall(seconds):
    held = []
    for seed in range(150):
        correct, outcomes = recording(seed, seconds).correct, Outcomes()
        outcomes.add((correct == 1).tolist())
        low, high = interval([outcomes])
        held.append(low <= 0.7 <= high)
    assert np.mean(held) >= 0.9


def test_a_working_range_is_named():
    history = recording(0, 90)
    history.correct[:] = np.abs(history["distance_m"] - 1.5) < 0.5
    assert "between" in next(dependences(history)).text


@pytest.mark.parametrize(
    ("centre", "spread", "turns"), [(0, 45, []), (105, 1, []), (90, 5, ["90° about z"])]
)
def test_only_a_cluster_is_a_typical_turn(centre, spread, turns):
    degrees = np.random.default_rng(0).normal(centre, spread, 900)
    columns = dict.fromkeys([*TRUTH, *ESTIMATE, "correct", "stamp_ns"], np.zeros(900))
    columns |= {
        "estimate_qz": np.sin(np.radians(degrees / 2)),
        "estimate_qw": np.cos(np.radians(degrees / 2)),
    }
    history = History(columns | {"truth_qw": np.ones(900), "rotation_deg": np.abs(degrees)})
    assert [turn.words for turn in wrong_turns(history) if turn.share > 0.03] == turns
