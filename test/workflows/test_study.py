"""`ros-adds study`, and the requirements of `eval`."""

import json
import os
import signal
import subprocess
import time
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from pytest import approx

from rig.geometry import pose_at, stamps, write_trajectory
from rig.live import PATIENCE
from rig.messages import OTHER
from rig.results import COMMAND, run
from ros_adds.evaluation.comparison import difference
from ros_adds.evaluation.findings.history import Series

# Correct frames, the interval of recall, and AUC, as stated beside the data.
PUBLISHED = {
    ("initial", "cracker_box"): (2055, 0.16, 0.36, 0.290965),
    ("inlier", "cracker_box"): (5751, 0.59, 0.80, 0.665004),
    ("hybrid", "cracker_box"): (6074, 0.62, 0.85, 0.701590),
    ("initial", "sugar_box"): (2256, 0.19, 0.38, 0.398775),
    ("inlier", "sugar_box"): (5564, 0.55, 0.81, 0.757431),
    ("hybrid", "sugar_box"): (5764, 0.58, 0.83, 0.774709),
}


def studied(folder, status=0):
    outcome = run("study", folder / "study.yaml", "--out", folder / "out")
    assert outcome.status == status, outcome
    content = json.loads((folder / "out" / "study.json").read_bytes())
    return SimpleNamespace(said=outcome.out + outcome.err, **content)


@pytest.fixture(scope="class")
def dope(data, folder):
    recordings = {}
    for path in sorted((data / "study" / "truth").glob("*/*.txt")):
        recordings.setdefault(path.stem, {"objects": []})["objects"].append(path.parent.name)
    files = f"{data}/study/%s/{{object}}/{{recording}}.txt"
    settings = {"ground_truth": files % "truth", "estimate": files % "{method}"}
    settings["model"] = f"{data}/study/models/{{object}}.xyz"
    study = {
        "settings": settings,
        "methods": dict.fromkeys(["initial", "inlier", "hybrid"], ""),
        "recordings": recordings,
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    return studied(folder)


class TestThreeVersionsOfDope:
    @pytest.mark.parametrize(("method", "name"), PUBLISHED)
    def test_the_figures_are_the_stated_ones(self, dope, method, name):
        own, (correct, low, high, auc) = (
            dope.methods[method]["objects"][name],
            PUBLISHED[method, name],
        )
        found = [own["correct"], own["recall"]["low"], own["recall"]["high"], own["auc"]["value"]]
        assert found == [
            correct,
            approx(low, abs=0.03),
            approx(high, abs=0.03),
            approx(auc, abs=1e-5),
        ]

    @pytest.mark.parametrize(
        ("a", "b", "is_clear"), [("initial", "inlier", True), ("inlier", "hybrid", False)]
    )
    def test_only_a_real_difference_is_clear(self, dope, a, b, is_clear):
        own = [c for c in dope.comparisons if (c["a"], c["b"], c["figure"]) == (a, b, "recall")]
        assert [each["clear"] for each in own if each["object"]] == [is_clear] * 2


@pytest.mark.parametrize("count", [1, 4, 20])
def test_equal_methods_are_seldom_told_apart(count):
    rng, times, clear = np.random.default_rng(count), np.arange(600.0), 0
    for _ in range(200):
        ease = rng.uniform(0.1, 0.9, count)
        a, b = (
            {
                (str(k), "mug"): Series(
                    times, 1.0 * (rng.random(30) < p + rng.normal(0, 0.1) * (count > 1)).repeat(20)
                )
                for k, p in enumerate(ease)
            }
            for _ in range(2)
        )
        found = difference(a, b)
        clear += found.low > 0 or found.high < 0
    assert clear <= 16


def small_study(folder, model_file, recordings=("a", "b", "c")):
    times = stamps(10, 0, 20)
    write_trajectory(folder / "truth.txt", [(t, pose_at(t)) for t in times])
    for name, period in (("=good_1&", 10), ("bad", 2)):
        for recording in recordings:
            poses = [(t, pose_at(t) if k % period else OTHER) for k, t in enumerate(times)]
            write_trajectory(folder / f"{name}-{recording}.txt", poses)
    settings = {
        "model": str(model_file),
        "ground_truth": "truth.txt",
        "estimate": "{method}-{recording}.txt",
    }
    study = {
        "settings": settings,
        "methods": {"bad": "", "=good_1&": ""},
        "recordings": list(recordings),
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))


@pytest.fixture(scope="class")
def twice(folder, model_file):
    small_study(folder, model_file)
    first = studied(folder)
    (folder / "bad-b.txt").write_text("spoilt")
    return first, studied(folder, status=3)


class TestAStudyThatIsRunAgain:
    def test_the_better_method_is_named(self, twice):
        assert "=good_1& beats bad: the recall of =good_1& is higher by 0.400" in twice[0].said

    def test_only_what_changed_is_repeated(self, twice):
        assert "5 runs were up to date" in twice[1].said

    def test_the_run_that_failed_is_named(self, twice):
        assert [(each["method"], each["recording"]) for each in twice[1].failed] == [("bad", "b")]

    def test_the_table_marks_the_method_that_lacks_it(self, twice, folder):
        assert r"bad$^\dagger$" in (folder / "out" / "table.tex").read_text()

    def test_the_comparison_says_what_it_leaves_out(self, twice):
        assert "Only one of them has b" in twice[1].said

    @pytest.mark.parametrize(
        ("file", "text"), [("table.tex", r"=good\_1\&"), ("table.csv", "'=good_1&")]
    )
    def test_a_name_stays_text(self, twice, folder, file, text):
        assert text in (folder / "out" / file).read_text()


def test_a_missing_file_is_named_before_any_work(tmp_path, model_file):
    small_study(tmp_path, model_file)
    (tmp_path / "bad-c.txt").unlink()
    outcome = run("study", tmp_path / "study.yaml", "--out", tmp_path / "out")
    assert ("bad-c.txt does not exist" in outcome.err, (tmp_path / "out").exists()) == (True, False)


def test_a_cluster_finishes_although_a_worker_is_killed(tmp_path, model_file):
    from distributed import LocalCluster

    small_study(tmp_path, model_file, [f"r{k}" for k in range(20)])
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster:
        victim = cluster.workers[0].pid
        command = [*COMMAND, "study", tmp_path / "study.yaml", "--out", tmp_path / "out"]
        with subprocess.Popen([*command, "--scheduler", cluster.scheduler_address]) as process:
            deadline = time.monotonic() + PATIENCE
            while (
                len(list(tmp_path.glob("out/runs/*/*/summary.json"))) < 4
                and time.monotonic() < deadline
            ):
                time.sleep(0.01)
            os.kill(victim, signal.SIGKILL)
            assert process.wait(PATIENCE) == 0
    content = json.loads((tmp_path / "out" / "study.json").read_bytes())
    assert content["methods"]["bad"]["objects"]["object"]["correct"] == 20 * 100


@pytest.fixture(scope="class")
def sources(folder, model_file):
    small_study(folder, model_file, ["a"])
    return {
        name: {"estimate": folder / f"{file}-a.txt", "ground_truth": folder / "truth.txt"}
        for name, file in (("good", "=good_1&"), ("bad", "bad"))
    }


class TestRequirements:
    @pytest.mark.parametrize(
        ("requirement", "status"),
        [
            ("objects.object.recall>=0.9", 0),
            ("overall.recall >= 0.91", 1),
            ("overall.latency_s.p95<=0.1", 1),
            ("overall.recal>=0.5", 2),
            ("overall.recall=1", 2),
        ],
    )
    def test_a_figure(self, evaluate, sources, requirement, status):
        assert evaluate("--require", requirement, status=status, **sources["good"])

    @pytest.mark.parametrize(
        ("old", "new", "status"), [("good", "bad", 1), ("bad", "good", 0), ("good", "good", 0)]
    )
    def test_a_baseline(self, evaluate, sources, old, new, status):
        assert evaluate(
            "--baseline", evaluate(**sources[old]).folder, status=status, **sources[new]
        )

    @pytest.mark.parametrize(
        ("flags", "cause"),
        [
            (["--threshold-m", 99], "differ in the threshold"),
            (["--end", 5], "other objects or times"),
        ],
    )
    def test_a_baseline_of_another_rule_or_span_is_refused(self, evaluate, sources, flags, cause):
        baseline = evaluate(**sources["good"]).folder
        assert cause in evaluate("--baseline", baseline, *flags, status=2, **sources["bad"])

    def test_the_baseline_is_never_replaced(self, evaluate, sources):
        folder = evaluate(**sources["good"]).folder
        outcome = run(
            "eval", "--config", folder / "summary.json", "--baseline", folder, "--out", folder
        )
        assert "would replace" in outcome.err


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("=good_1&:", "bad:", "'bad' is there twice"),
        ("-{recording}", "-a", "same estimates in a and b"),
        ("- a", "- a: {}", "list each name once"),
        ("methods:", "config: [[x]]\nmethods:", "must be a path"),
        ("settings:", "settings:\n  objects: [x, y]\n  y.model: truth.txt", "another model"),
    ],
)
def test_a_mistyped_study_is_refused(tmp_path, model_file, old, new, cause):
    small_study(tmp_path, model_file)
    (file := tmp_path / "study.yaml").write_text(file.read_text().replace(old, new))
    assert cause in run("study", file, "--out", tmp_path / "out").err


def test_methods_with_different_thresholds_are_not_compared(tmp_path, model_file):
    small_study(tmp_path, model_file, ["a"])
    (file := tmp_path / "study.yaml").write_text(
        file.read_text().replace("bad: ''", "bad: {threshold_m: 99}")
    )
    found = studied(tmp_path)
    assert (found.comparisons, "differ in the threshold" in found.said) == ([], True)
