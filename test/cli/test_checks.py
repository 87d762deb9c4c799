"""No check passes on a sum that hides an object, on an error, or on one reading of the stamps."""

import json

import pytest
import yaml

from rig.geometry import pose_at, stamps, write_trajectory
from rig.messages import OTHER
from rig.results import run
from ros_adds.formats.results.reading import Run
from ros_adds.report.study_text import sentences
from ros_adds.workflows.study.digest import Shelf, digests
from ros_adds.workflows.study.figures import study_figures
from ros_adds.workflows.study.gathering import warnings_in
from ros_adds.workflows.verdicts import Requirement, against_baseline, low_recall

TIMES = stamps(10, 0, 20)  # 200 frames
OTHER_READING = "another reading"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("poses")
    poses = {
        "perfect": [(t, pose_at(t)) for t in TIMES],
        "crash": [(t, pose_at(t)) for t in TIMES[:126]],
        "slip": [(t, OTHER if 50 <= k < 66 else pose_at(t)) for k, t in enumerate(TIMES)],
        "half": [(t, OTHER if k % 2 else pose_at(t)) for k, t in enumerate(TIMES)],
        "once": [(TIMES[0] + 10**6, pose_at(TIMES[0] + 10**6))],
        "truth": [(t, pose_at(t)) for t in stamps(50, 0, 20)],
        "short_truth": [(t, pose_at(t)) for t in stamps(50, 0, 14)],
    }
    return {name: write_trajectory(folder / f"{name}.txt", own) for name, own in poses.items()}


@pytest.fixture
def scored(evaluate, files):
    def scored(estimate, *flags, **settings):
        return evaluate(*flags, estimate=files[estimate], ground_truth=files["truth"], **settings)

    return scored


@pytest.fixture
def read_as(scored):
    """A run whose summary says that its recall may be anything in a range."""

    def read_as(estimate, *ends):
        results = scored(estimate, metrics=["adds", "add"])
        for part in (results.overall, *results.objects.values()) if ends else ():
            part["recall_range"] = ends
        (results.folder / "summary.json").write_text(json.dumps(results.summary))
        return Run(estimate, results.folder)

    return read_as


@pytest.mark.parametrize(("least", "status"), [(0.8, 1), (0.65, 0)])
def test_each_object_needs_its_coverage(scored, files, least, status):
    flags = ["--fail-under", 0.9, "--min-coverage", least]
    own = {
        "objects": ["a", "b"],
        "b": {"estimate": files["slip"], "ground_truth": files["short_truth"]},
    }
    assert scored("perfect", *flags, status=status, **own).overall["coverage"] > 0.8


class TestALoss:
    @pytest.mark.parametrize(("flags", "status"), [([], 1), (["--max-loss", 0.4], 0)])
    def test_a_crash_fails_unless_so_much_is_allowed(self, scored, flags, status):
        results = scored("crash", "--baseline", scored("perfect").folder, *flags, status=status)
        assert results.overall["recall"] == pytest.approx(0.63, abs=0.01)

    def test_one_objects_does_not_hide_in_the_mean(self, scored, files):
        before = scored("perfect", objects=["a", "b"])
        after = scored("perfect", objects=["a", "b"], b={"estimate": files["slip"]})
        is_worse, text = against_baseline(Run("", before.folder), Run("", after.folder), 0.05)
        assert (is_worse, "by -0.040" in text, "b loses 0.080" in text) == (True, True, True)

    def test_a_limit_without_a_baseline_is_refused(self, scored):
        assert "--baseline" in scored("perfect", "--max-loss", 0.1, status=2)


class TestAnError:
    def test_eval_says_it_first_and_fails(self, files, model_file, tmp_path):
        sources = ["--estimate", files["once"], "--ground-truth", files["truth"]]
        outcome = run("eval", "--model", model_file, *sources, "--out", tmp_path)
        page = (tmp_path / "report.html").read_text()
        assert (outcome.status, outcome.out[:7]) == (1, "error: ")
        assert page.index('<p class="notice error">') < page.index("<b>Recall")

    def test_so_does_a_study(self, files, model_file, tmp_path):
        study = {
            "settings": {"model": str(model_file), "ground_truth": str(files["truth"])},
            "methods": {name: {"estimate": str(files[name])} for name in ("half", "once")},
            "recordings": ["a"],
        }
        (tmp_path / "study.yaml").write_text(yaml.safe_dump(study))
        outcome = run("study", tmp_path / "study.yaml", "--out", tmp_path / "out")
        page = (tmp_path / "out" / "report.html").read_text()
        assert (outcome.status, outcome.out[:17]) == (1, "error: once on a:")
        assert page.index('<p class="notice error">') < page.index('<ul class="findings">')


class TestTwoReadings:
    def test_a_least_recall_takes_the_worse(self, read_as):
        summary = read_as("perfect", 0.6, 1).summary
        assert OTHER_READING in low_recall(summary, 0.9)
        assert low_recall(summary, 0.6) is None

    @pytest.mark.parametrize("part", ["overall", "objects.object"])
    def test_a_requirement_holds_at_both_ends(self, read_as, part):
        summary = read_as("half", 0.25, 0.8).summary  # 100 correct of 400, or of 125
        shares = ["recall", "graspable", "auc", "auc_posecnn", "recall_2cm", "recalls.adds"]
        unmet = [f"{key}{limit}" for key in shares for limit in (">=0.3", "<=0.7")]
        met = [f"{key}{limit}" for key in shares for limit in (">=0.24", "<=0.81")]
        for text in [*unmet, "missed<=199"]:
            assert OTHER_READING in Requirement.parse(f"{part}.{text}").shortfall(summary), text
        for text in [*met, "missed<=200", "precision>=0.5"]:
            assert Requirement.parse(f"{part}.{text}").shortfall(summary) is None, text

    @pytest.mark.parametrize(
        ("old", "new", "is_worse"),
        [((), (0.3, 0.5), True), ((0.5, 0.7), (), True), ((0.3, 0.5), (0.5, 0.7), False)],
    )
    def test_a_baseline_holds_for_those_of_both_sides(self, read_as, old, new, is_worse):
        found, text = against_baseline(read_as("half", *old), read_as("half", *new), 0.05)
        assert (found, OTHER_READING in text) == (is_worse, is_worse)

    @pytest.mark.parametrize(
        ("worse", "better", "is_clear"),
        [((0.5, 1), (), False), ((), (0.4, 1), False), ((0.5, 0.6), (0.9, 1), True)],
    )
    def test_a_difference_is_clear_only_by_all(self, read_as, tmp_path, worse, better, is_clear):
        a, b = read_as("half", *worse), read_as("perfect", *better)
        with (tmp_path / "shelf").open("w+b") as file:
            runs = {"a": a, "b": b}.items()
            study = study_figures({m: {"monday": digests(r, Shelf(file))} for m, r in runs})
        (said,) = sentences(study)
        assert {each["clear"] for each in study["comparisons"]} == {is_clear}
        assert ("beats" in said, OTHER_READING in said) == (is_clear, not is_clear)
        run("report", a.folder, b.folder, "--out", tmp_path / "page.html")
        assert ("cannot be ranked" in (tmp_path / "page.html").read_text()) != is_clear

    def test_a_study_warns_of_them(self, read_as):
        summary = read_as("half", 0.5, 1).summary
        summary["notices"] = [{"code": c, "text": c, "level": c} for c in ("warning", "note")]
        assert list(warnings_in(summary)) == ["warning"]
