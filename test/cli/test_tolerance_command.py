"""ros-adds tolerance, on a gripper that works while the error along the model's x is below 3 mm."""

import json
import re
import shutil

import numpy as np
import pytest
import yaml

from rig.geometry import EPOCH, SECOND, random_pose, seven, transform
from rig.results import ROOT, run

COUNT = 120
RNG = np.random.default_rng(0)
SHIFTS, TURNS = RNG.normal(0, 0.003, (COUNT, 3)), RNG.normal(0, 0.03, (COUNT, 3))
WORKED = np.abs(SHIFTS[:, 0]) < 0.003
STAMPS = [EPOCH + k * SECOND // 30 for k in range(COUNT)]
TRUTH = random_pose(RNG)


def table(path, rows, header="stamp,success"):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
    return path


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    folder = tmp_path_factory.mktemp("poses")
    poses = {
        "ground_truth": [transform((0.001 * k, 0, 0)) @ TRUTH for k in range(COUNT)],
    }
    poses["estimate"] = poses["ground_truth"] @ np.array(list(map(transform, SHIFTS, TURNS)))
    return {
        name: table(
            folder / f"{name}.csv",
            [(stamp, *seven(pose)) for stamp, pose in zip(STAMPS, own, strict=True)],
            "stamp_ns,x,y,z,qx,qy,qz,qw",
        )
        for name, own in poses.items()
    }


@pytest.fixture(scope="module")
def plain(evaluate, sources):
    return evaluate(**sources).folder


@pytest.fixture
def learn(tmp_path):
    def learn(*arguments, rows=None, header="stamp,success", files=1):
        rows = zip(STAMPS, WORKED, strict=True) if rows is None else rows
        outcomes = [table(tmp_path / "grasps.csv", rows, header)] * files
        return run("tolerance", *arguments, "--outcomes", *outcomes, "--out", tmp_path / "t.yaml")

    return learn


def written(folder):
    return yaml.safe_load((folder / "t.yaml").read_bytes())["/**"]["ros__parameters"]


def refusal(outcome):
    assert outcome.status == 2, outcome
    return outcome.err


def edited(folder, copy, change):
    shutil.copytree(folder, copy)
    summary = json.loads((copy / "summary.json").read_text())
    change(summary)
    (copy / "summary.json").write_text(json.dumps(summary))
    return copy


def test_eval_takes_the_file_and_then_accepts_poses_that_work(
    learn, plain, evaluate, sources, tmp_path
):
    learn(plain)
    rows = evaluate("--config", tmp_path / "t.yaml", **sources).having("scored")
    inside = np.array([float(row["grasp_error"]) < 1 for row in rows])
    assert WORKED[inside].mean() > 0.95
    assert inside[WORKED].mean() > 0.8


def test_the_tolerance_is_in_the_frame_of_the_grasp_pose(learn, evaluate, sources, tmp_path):
    pose = seven(transform(rotvec=(0, 0, np.pi / 2)))
    learn(evaluate(**sources, grasp_pose=pose).folder)
    assert written(tmp_path)["tolerance"][1] == pytest.approx(0.003, rel=0.2)
    assert written(tmp_path)["grasp_pose"] == pytest.approx(pose)


def test_a_turn_about_an_axis_of_symmetry_is_not_said_to_be_untried(learn, evaluate, sources):
    outcome = learn(evaluate(**sources, symmetry="x").folder)
    assert outcome.status == 0
    assert not re.search("warning.*about x", outcome.out)


def test_the_default_rule_does_not_depend_on_a_tolerance_of_the_run(learn, evaluate, sources):
    default, given = (
        re.findall(
            "default rule.*", learn(evaluate(**sources, threshold_m=0.006, **own).folder).out
        )
        for own in ({}, {"tolerance": [0.001, 1]})
    )
    assert default == given != []


def test_several_objects_get_their_own_settings(learn, evaluate, sources, tmp_path):
    folder = evaluate(**sources, objects=["mug", "can"]).folder
    rows = [(*row, "mug") for row in zip(STAMPS, WORKED, strict=True)]
    outcome = learn(folder, rows=rows, header="stamp,success,object")
    assert list(written(tmp_path)) == ["mug.tolerance", "mug.tolerance_centre", "mug.grasp_pose"]
    assert "can has no outcomes" in outcome.out
    assert "Add the column `object`" in refusal(learn(folder))


def test_a_file_name_stays_text_on_the_page(plain, tmp_path):
    file = table(tmp_path / "<b>.csv", [*zip(STAMPS, WORKED, strict=True), (1, 1)])
    page = tmp_path / "page.html"
    for _ in range(2):  # it may replace its own files
        files = ["--outcomes", file, "--out", tmp_path / "t.yaml", "--report", page]
        assert run("tolerance", plain, *files).status == 0
    assert "&lt;b&gt;.csv" in page.read_text()


def test_rounded_stamps_find_their_frames(learn, plain):
    rows = [(f"{stamp / SECOND:.2f}", worked) for stamp, worked in zip(STAMPS, WORKED, strict=True)]
    assert learn(plain, rows=rows).out == learn(plain).out


def test_outcomes_of_another_recording_are_refused(learn, plain):
    assert "No outcome matches" in refusal(learn(plain, rows=[(5, 1)]))


@pytest.mark.parametrize(
    ("extra", "said", "counted"),
    [
        ((STAMPS[5] + SECOND // 60, 1), "(line 122): no scored frame", COUNT),
        ((STAMPS[0], WORKED[0]), "(line 122): an earlier line", COUNT),
        ((STAMPS[0], not WORKED[0]), "(lines 2, 122): the same frame both", COUNT - 1),
    ],
)
def test_an_outcome_that_is_left_out_is_named(learn, plain, extra, said, counted):
    out = learn(plain, rows=[*zip(STAMPS, WORKED, strict=True), extra]).out
    assert said in out
    assert f"of {counted} grasps worked" in out


def test_one_file_for_folders_with_the_same_stamps_is_ambiguous(learn, plain, tmp_path):
    copy = shutil.copytree(plain, tmp_path / "copy")
    assert "ambiguous" in refusal(learn(plain, copy))
    assert f"of {2 * COUNT} grasps worked" in learn(plain, copy, files=2).out


def test_without_a_failure_it_says_so(learn, plain):
    assert "only the errors that were tried" in learn(plain, rows=[(s, 1) for s in STAMPS]).out


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"rows": [(stamp, 1) for stamp in STAMPS[:5]]}, "too few"),
        ({"rows": [(stamp, 0) for stamp in STAMPS]}, "None of the 120"),
        ({"rows": [(stamp, k % 2) for k, stamp in enumerate(STAMPS)]}, "no range of errors"),
        ({"rows": [(0, 1)], "header": "frame,success"}, "counts frames"),
        ({"files": 2}, "one for each"),
    ],
)
def test_outcomes_that_teach_nothing_are_refused(learn, plain, tmp_path, given, said):
    assert said in refusal(learn(plain, **given))
    assert not (tmp_path / "t.yaml").exists()


@pytest.mark.parametrize("success", ["0", "1", "80", "nan"])
def test_success_must_be_a_probability(learn, plain, success):
    assert "probability" in refusal(learn(plain, "--success", success))


@pytest.mark.parametrize(
    ("setting", "value"),
    [("grasp_pose", [0.01, 0, 0, 0, 0, 0, 1]), ("symmetry", ["z"]), ("model", __file__)],
)
def test_folders_that_disagree_are_refused(learn, plain, tmp_path, setting, value):
    other = edited(plain, tmp_path / "other", lambda s: s["config"].update({setting: value}))
    assert f"differ in the {setting}" in refusal(learn(plain, other, files=2))


def test_a_folder_is_not_counted_twice(learn, plain):
    assert "twice" in refusal(learn(plain, plain, files=2))


def test_format_1_is_refused(learn):
    assert "format 1" in refusal(learn(ROOT / "test/stored/format_1"))


def test_format_2_gives_the_same(learn, plain, tmp_path):
    def to_format_2(summary):
        summary["format_version"] = 2
        for key in ("tolerance", "tolerance_centre", "grasp_pose"):
            del summary["config"][key]

    frames = edited(plain, tmp_path / "old", to_format_2) / "frames.csv"
    frames.write_text(re.sub(r"(,[^,\n]*){2}\n", "\n", frames.read_text()))
    assert learn(frames.parent).out == learn(plain).out


def test_a_recording_of_the_node_gives_the_same(learn, plain, tmp_path):
    def to_live(summary):
        summary.update(live=True, origins_ns=[])

    assert learn(edited(plain, tmp_path / "live", to_live)).out == learn(plain).out


def test_a_file_with_a_setting_that_a_person_added_is_kept(learn, plain, tmp_path):
    learn(plain)
    with (tmp_path / "t.yaml").open("a") as file:
        file.write("    max_age: 1.0\n")
    assert "another --out" in refusal(learn(plain))


def test_another_page_is_kept(learn, plain):
    assert "another --report" in refusal(learn(plain, "--report", plain / "report.html"))
