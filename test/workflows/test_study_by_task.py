"""What a study says of labels, motion, losses and flips, and what it writes for a paper."""

import csv
import json
import shutil
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pytest
import yaml
from pytest import approx

from rig.page import Page
from rig.results import run
from ros_adds.evaluation.findings.dependence import dependences
from ros_adds.evaluation.findings.history import History
from ros_adds.formats.results.reading import Run
from ros_adds.workflows.study.digest import Shelf, digests
from ros_adds.workflows.study.figures import study_figures

CARRY = "=carry <b>"
TIMES = np.arange(200) / 10
BOX = [(x, y, z) for x in (-0.05, 0.05) for y in (-0.03, 0.03) for z in (-0.02, 0.02)]


def write_poses(path, x, is_turned=False):
    turned = np.broadcast_to(is_turned, len(x)) * 1.0
    np.savetxt(
        path, np.column_stack([100 + TIMES, x, 0 * x, 0 * x + 1, 0 * x, 0 * x, turned, 1 - turned])
    )


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """A box is carried for 5 s of 20: first in a, and last in b. Estimates are 2 mm off.

    `steady` is lost while it is carried. `flipper` is so in a only, and is turned in b.
    """
    folder = tmp_path_factory.mktemp("task")
    np.savetxt(folder / "box.xyz", BOX)
    for name, start in (("a", 0), ("b", 15)):
        x, is_carried = 0.1 * (TIMES - start).clip(0, 5), (start <= TIMES) & (start + 5 > TIMES)
        write_poses(folder / f"truth-{name}.txt", x)
        write_poses(folder / f"steady-{name}.txt", x + 0.002 + 0.2 * is_carried)
        write_poses(
            folder / f"flipper-{name}.txt",
            x + 0.002 + 0.2 * is_carried * (name == "a"),
            name == "b",
        )
        rows = [(99, CARRY), (104.95, "idle")] if name == "a" else [(99, "idle"), (114.95, CARRY)]
        (folder / f"{name}.csv").write_text(
            "stamp,label\n" + "".join(f"{t},{s}\n" for t, s in rows)
        )
    settings = {
        "model": "box.xyz",
        "labels": "{recording}.csv",
        "threshold_m": 0.01,
        "drop_repeats": False,
    }
    settings |= {"ground_truth": "truth-{recording}.txt", "estimate": "{method}-{recording}.txt"}
    study = {
        "settings": settings,
        "methods": {"steady": "", "flipper": ""},
        "recordings": ["a", "b"],
    }
    (folder / "study.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    outcome = run("study", folder / "study.yaml", "--out", folder / "out", "--jobs", 1)
    assert outcome.status == 0, outcome
    (folder / "said.txt").write_text(outcome.out, encoding="utf-8")
    return folder / "out"


@pytest.fixture(scope="module")
def content(out):
    return json.loads((out / "study.json").read_bytes())


def test_labels_are_pooled_by_name_whatever_their_order(content):
    own = content["methods"]["steady"]["objects"]["box"]
    found = {k: (g["frames"], g["recall"]["value"], g["fails"]) for k, g in own["by_label"].items()}
    assert found == {CARRY: (100, 0, True), "idle": (300, 1, False)}


def test_each_group_has_its_paired_test(content):
    found = {c["group"]: c["difference"] for c in content["group_comparisons"] if c["object"]}
    assert found == {
        CARRY: 0.5,
        "idle": 0,
        "moving": approx(0.5, abs=0.05),
        "resting": approx(0, abs=0.02),
    }


def test_the_page_calls_no_unclear_difference_clear(out):
    assert "<b>clear</b>" not in (out / "report.html").read_text("utf-8")


def test_a_recording_without_a_loss_adds_its_time(content):
    own = content["methods"]["flipper"]["objects"]["box"]
    found = [own[key] for key in ("losses", "time_between_losses_s", "recovery_s")]
    assert found == approx([1, 14.9 + 19.9, 5], abs=0.01)


def test_failure_leads_and_flips_qualify_the_higher_recall(out):
    for text in ((out.parent / "said.txt").read_text("utf-8"), Page(out / "report.html").text):
        assert text.index("while box moves") < text.index("flips: 0%") < text.index("On box,")
        assert "But flipper flips more: in 50% of all its frames, against 0%." in text
        assert "steady lost box in a for 5.0 s from 0.0 s" in text


def test_the_tables_have_counts_thresholds_and_medians(out):
    with (out / "table.csv").open() as file:
        row = next(csv.DictReader(file))
    found = [float(row[key]) for key in ("correct", "recall_threshold", "median_translation_m")]
    assert found == approx([300, 0.01, 0.002])
    assert "steady & 10 mm & 300/400 & 75.0" in (out / "table.tex").read_text()


def test_a_label_stays_text(out):
    assert f"'{CARRY}," in (out / "groups.csv").read_text()
    assert CARRY not in (page := (out / "report.html").read_text("utf-8"))
    assert "`" not in page


def test_the_paragraph_follows_the_settings(content):
    # The box's diagonal is 123.3 mm.
    assert "ADD-S below 10 mm (8.11% of the diameter) on 8 model" in content["methods_paragraph"]


@pytest.mark.parametrize("file", ["recall_curves.pdf", "recall_by_recording.pdf"])
def test_fonts_are_truetype(out, file):
    pdf = (out / file).read_bytes()
    assert (b"/Type3" in pdf, b"/FontFile2" in pdf) == (False, True)


def test_report_draws_a_study_whose_links_lead_to_its_runs(out, tmp_path):
    assert run("report", out, "--out", tmp_path / "page.html").status == 0
    page = Page(tmp_path / "page.html")
    links = [link for link in page.links if not link.startswith("#")]
    assert [(tmp_path / unquote(link)).is_file() for link in links] == [True] * 8
    assert page.text == Page(out / "report.html").text


def test_report_refuses_a_study_whose_runs_have_changed(out, tmp_path):
    copy = shutil.copytree(out, tmp_path / "copy")
    shutil.copytree(out / "runs/flipper", copy / "runs/steady", dirs_exist_ok=True)
    assert "have changed" in run("report", copy, "--out", tmp_path / "page.html").err


@pytest.mark.parametrize(("lowest", "is_clear"), [(1, True), (0.1, False)])
def test_a_group_differs_only_by_every_reading(out, tmp_path, lowest, is_clear):
    runs = {method: Run("b", out / "runs" / method / "b") for method in ("steady", "flipper")}
    runs["flipper"].summary["objects"]["box"]["recall_range"] = [lowest, 1]
    runs["steady"].frames["box"].columns["adds_m"][:75] = 1  # half of the idle frames
    with (tmp_path / "shelf").open("w+b") as file:
        study = study_figures({m: {"b": digests(r, Shelf(file))} for m, r in runs.items()})
    idle = next(each for each in study["group_comparisons"] if each["group"] == "idle")
    assert (idle["clear"], idle["depends_on_reading"]) == (is_clear, not is_clear)


@pytest.mark.parametrize("varies_within", [True, False])
def test_few_recordings_show_only_what_varies_within_them(varies_within):
    frames = np.arange(2400)
    is_far = (frames // (50 if varies_within else 600)) % 2
    others = [
        "speed_m_s",
        "turn_deg_s",
        "visible_fraction",
        "view_elevation_deg",
        "view_azimuth_deg",
    ]
    columns = dict.fromkeys(others, np.full(2400, np.nan))
    columns |= {"stamp_ns": frames * 1e8, "correct": 1.0 - is_far, "distance_m": 1.0 + is_far}
    history = History(columns)
    history.scene = frames // 600
    assert [each.condition for each in dependences(history)] == ["distance_m"] * varies_within


@pytest.mark.parametrize("version", [1, 2, 3])
def test_report_opens_a_study_whose_runs_have_an_older_format(tmp_path, version):
    stored = Path(__file__).parents[1] / "stored" / f"format_{version}"
    shutil.copytree(stored, tmp_path / "runs" / "old" / "a")
    objects = json.loads((stored / "summary.json").read_bytes())["objects"]
    own = {name: {"recordings": {"a": each["recall"]}} for name, each in objects.items()}
    study = {"format_version": 1, "complete": True, "failed": [], "errors": [], "warnings": []}
    (tmp_path / "study.json").write_text(json.dumps(study | {"methods": {"old": {"objects": own}}}))
    outcome = run("report", tmp_path, "--out", tmp_path / "page.html")
    assert outcome.status == 0, outcome
