"""`--fail-under` passes nothing that was not judged."""

import pytest

from rig import messages as m
from rig.bags import write_mcap
from rig.geometry import (
    SECOND,
    motion,
    pose_at,
    seconds,
    seven,
    stamps,
    transform,
    write_trajectory,
)
from rig.messages import OTHER, healthy, merged, plain, stream
from rig.results import run

TRUTH = stream("/ground_truth", stamps(50, 0, 20))


@pytest.fixture
def verdict(tmp_path, model_file):
    def verdict(*recordings, flags=()):
        bags = [write_mcap(tmp_path / f"{k}.mcap", sent) for k, sent in enumerate(recordings)]
        flags = ["--model", model_file, "--out", tmp_path / "out", "--fail-under", 0.9, *flags]
        return run("eval", *bags, *flags)

    return verdict


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (stamps(30, 0, 0.03), "expected_rate"),
        (stamps(30, 0, 0.1), "recall 0.0050"),
        (stamps(30, 19, 20), "recall 0.0500"),
    ],
    ids=["dies after one frame", "dies after three", "speaks in the last second"],
)
def test_an_estimator_that_hardly_speaks_fails(verdict, times, cause):
    outcome = verdict(merged(TRUTH, stream("/estimate", times)))
    assert (outcome.status, cause in outcome.err) == (1, True), outcome


def test_start_skips_an_estimators_start_up(verdict):
    assert (
        verdict(merged(TRUTH, stream("/estimate", stamps(30, 5, 20))), flags=["--start", 5]).status
        == 0
    )


def test_an_object_whose_estimator_never_speaks_fails_beside_a_good_one(verdict):
    other = stream("/tf", stamps(1, 0, 20), lambda t: m.tf(m.link(t, "world", "arm", OTHER)))
    flags = ["--objects", "a", "b", "--b.estimate", "/tf:tag"]
    assert verdict(merged(healthy(20), other), flags=flags).status == 1


def test_a_stray_class_fails_with_its_cause(verdict):
    def found(stamp):
        return m.detections(stamp, [("bowl" if seconds(stamp) == 5 else "mug", 1, pose_at(stamp))])

    outcome = verdict(merged(TRUTH, stream("/estimate", stamps(10, 0, 20), found)))
    assert (outcome.status, "'/estimate:mug'" in outcome.err) == (1, True), outcome


def another_run(stamp):
    return seven(transform((0.001, 0, 0)) @ motion(seconds(stamp)))


@pytest.mark.parametrize("topic", ["/estimate", "/ground_truth"])
def test_two_runs_with_the_same_stamps_are_refused(verdict, topic):
    second = merged(
        [each for each in healthy(5) if each.topic != topic],
        plain(topic, stamps(20, 0, 5), another_run),
    )
    outcome = verdict(healthy(5), second)
    assert (outcome.status, f"both hold {topic}" in outcome.err) == (2, True), outcome


@pytest.mark.parametrize(
    "parts",
    [[slice(None), slice(None)], [slice(300), slice(300, None)], [slice(300, None), slice(300)]],
    ids=["two copies", "split", "split and given backwards"],
)
def test_bags_of_one_run_give_its_figures(evaluate, tmp_path, parts):
    bags = [write_mcap(tmp_path / f"{k}.mcap", healthy(5)[part]) for k, part in enumerate(parts)]
    assert [row["status"] for row in evaluate(*bags).rows] == ["scored"] * 100


@pytest.mark.parametrize(
    "coarse", [["estimate"], ["ground_truth"], ["estimate", "ground_truth"]], ids=str
)
def test_stamps_in_whole_seconds_are_refused(evaluate, tmp_path, coarse):
    files = {
        name: write_trajectory(
            tmp_path / f"{name}.txt",
            [
                (t // SECOND * SECOND if name in coarse else t, pose_at(t))
                for t in stamps(rate, 0, 4)
            ],
        )
        for name, rate in (("estimate", 10), ("ground_truth", 50))
    }
    assert "whole seconds" in evaluate(status=2, **files)


def test_inputs_that_start_anew_unequally_often_fail(verdict):
    laps = TRUTH + [each._replace(arrival=each.arrival + 20 * SECOND) for each in TRUTH]
    outcome = verdict(laps, stream("/estimate", stamps(10, 0, 20)), flags=["--expected-rate", 0])
    assert (outcome.status, "Time starts anew" in outcome.err) == (1, True), outcome
