"""`ros-adds eval` as a command: its flags, statuses, refusals and output folder."""

import os
import resource
import subprocess
from types import SimpleNamespace

import pytest

from rig import messages as m
from rig.bags import write_mcap
from rig.geometry import (
    pose_at,
    stamps,
    write_trajectory,
)
from rig.messages import OTHER, healthy, merged, plain, stream
from rig.results import COMMAND, Counts, Outcome, Results, contents, run


@pytest.fixture(scope="module")
def half_good(tmp_path_factory):
    """An estimator at 10 Hz that is right for 5 s, and then wrong for 5 s."""
    sent = merged(
        stream("/ground_truth", stamps(50, 0, 10)),
        stream("/estimate", stamps(10, 0, 5)),
        plain("/estimate", stamps(10, 5, 10), lambda _: OTHER),
    )
    return write_mcap(tmp_path_factory.mktemp("half_good") / "a.mcap", sent, chunk_size=5000)


def test_a_recall_at_fail_under_passes(evaluate, half_good):
    assert evaluate(half_good, "--fail-under", 0.5, status=0).overall["recall"] == 0.5


def test_a_recall_below_fail_under_fails(evaluate, half_good):
    assert evaluate(half_good, "--fail-under", 0.51, status=1).overall["recall"] == 0.5


def test_start_and_end_choose_the_frames(evaluate, half_good):
    results = evaluate(half_good, "--start", 4, "--end", 5.95, "--jobs", 1)
    assert results.counts == Counts(scored=20, correct=10, missed=0)


@pytest.fixture
def quarter_covered(tmp_path):
    sent = merged(stream("/ground_truth", stamps(50, 0, 1)), stream("/estimate", stamps(10, 0, 4)))
    return write_mcap(tmp_path / "a.mcap", sent)


def test_low_coverage_fails_a_good_recall(evaluate, quarter_covered):
    assert evaluate(quarter_covered, "--fail-under", 0.9, status=1).overall["coverage"] == 0.25


def test_min_coverage_lets_low_coverage_pass(evaluate, quarter_covered):
    results = evaluate(quarter_covered, "--fail-under", 0.9, "--min-coverage", 0.2, status=0)
    assert results.overall["coverage"] == 0.25


def test_a_misspelt_topic_gets_a_suggestion(evaluate, half_good):
    assert "Did you mean '/estimate'" in evaluate(half_good, estimate="/estimat", status=2)


def test_a_wrong_topic_lists_the_candidates(evaluate, half_good):
    assert "/ground_truth (geometry_msgs" in evaluate(half_good, estimate="/estimat", status=2)


def test_a_wrong_name_lists_the_names_seen(evaluate, tmp_path):
    found = stream("/found", stamps(10, 0, 3), lambda t: m.detections(t, [("mug", 1, OTHER)]))
    bag = write_mcap(tmp_path / "b.mcap", merged(healthy(), found))
    assert "Names seen there: mug" in evaluate(bag, estimate="/found:cup", status=2)


@pytest.fixture(scope="class")
def lenient(evaluate, half_good):
    return evaluate(half_good, objects=["a"], a={"threshold_m": 20}, symmetry="z2")


class TestARunWithAnObjectsOwnThreshold:
    def test_that_threshold_decides(self, lenient):
        assert lenient.overall["recall"] == 1

    def test_its_summary_repeats_it(self, lenient, half_good, tmp_path):
        run("eval", half_good, "--config", lenient.folder / "summary.json", "--out", tmp_path)
        assert Results(tmp_path).summary == lenient.summary


def refused(arguments):
    return run(*arguments, "--start", 50)


def on_a_full_disk(arguments):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))

    command = [*COMMAND, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit)
    return Outcome(done.returncode, done.stdout, done.stderr)


@pytest.fixture(scope="class", params=[refused, on_a_full_disk])
def failed_run(request, half_good, model_file, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    arguments = ["eval", half_good, "--model", model_file, "--out", out]
    assert run(*arguments).status == 0
    before = contents(out)
    outcome = request.param(arguments)
    return SimpleNamespace(outcome=outcome, before=before, after=contents(out))


class TestAFailedRun:
    def test_the_status_is_2(self, failed_run):
        assert failed_run.outcome.status == 2

    def test_there_is_one_message(self, failed_run):
        assert failed_run.outcome.err.count("\n") == 1

    def test_earlier_results_stay_whole(self, failed_run):
        assert failed_run.after == failed_run.before


def test_a_folder_that_cannot_be_made_is_refused(half_good, model_file):
    assert run("eval", half_good, "--model", model_file, "--out", model_file / "below").status == 2


@pytest.fixture(scope="class")
def unread(model_file, folder):
    poses = [(stamp, pose_at(stamp)) for stamp in stamps(10, 0, 2)]
    estimate, truth = (write_trajectory(folder / name, poses) for name in ("a.txt", "b.txt"))
    arguments = ["--model", model_file, "--estimate", estimate, "--ground-truth", truth]
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*COMMAND, "eval", *arguments, "--out", folder], stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    return done


class TestAClosedPipe:
    def test_the_status_is_0(self, unread):
        assert unread.returncode == 0

    def test_there_is_no_complaint(self, unread):
        assert unread.stderr == b""

    def test_the_results_are_whole(self, unread, folder):
        assert Results(folder).counts == Counts(scored=20, correct=20, missed=0)
