"""Against published BOP results."""

import json
import os
import shutil
from collections import defaultdict
from types import SimpleNamespace

import numpy as np
import pytest
import trimesh
from PIL import Image

from rig.geometry import K
from rig.results import Counts, Results, picked, run
from ros_adds import Model
from ros_adds.formats.bop.dataset import Dataset
from ros_adds.formats.bop.estimates import read_estimates


@pytest.fixture(scope="class")
def megapose(data, folder):
    lmo = data / "bop_lmo"
    outcome = run("bop", lmo, lmo / "results" / "megapose_lmo-test.csv", "--out", folder)
    return SimpleNamespace(said=outcome.out, results=Results(folder))


class TestMegaPose:
    def test_it_gets_its_published_scores(self, megapose):
        published = {"ar_mssd": 0.49411764705882344, "ar_mspd": 0.6067128027681661}
        assert picked(megapose.results.overall, published) == published

    def test_each_target_is_scored_or_missed(self, megapose):
        assert megapose.results.counts == Counts(scored=1205, correct=643, missed=240)

    @pytest.mark.parametrize("score", ["ar", "ar_vsd"])
    def test_a_score_that_needs_depth_images_is_left_out(self, megapose, score):
        assert megapose.results.overall[score] is None

    def test_the_lack_of_depth_images_is_named(self, megapose):
        assert "Depth images are missing" in megapose.said

    def test_a_row_starts_with_bops_ids(self, megapose):
        assert list(megapose.results.rows[0])[:4] == ["scene_id", "im_id", "obj_id", "status"]


@pytest.fixture(scope="class")
def gdrnpp(data):
    """For each metric, how far our error lies from the published one, pose by pose."""
    folder = data / "bop_lmo" / "results" / "gdrnpp"
    published = {
        tuple(map(int, row[:3])): row[5:] for row in np.loadtxt(folder / "published_errors.txt")
    }
    dataset = Dataset(data / "bop_lmo", None, None)
    # The published errors ignore symmetries.
    models = {
        n: Model.load(dataset.folder / f"models_eval/obj_{n:06d}.ply")
        for n in (1, 5, 6, 8, 9, 10, 11, 12)
    }
    differences = defaultdict(list)
    for number, case in dataset.cases(read_estimates(sorted(folder.glob("*.csv")))):
        model, poses = models[number], (case.truths[0], case.estimates[0])
        *vsd, mssd, mspd, average, diameter = published[case.scene, case.image, number]
        if number in (10, 11):
            differences["adds"].append(model.adds(*poses) - average)
        else:
            differences["add"].append(model.add(*poses) - average)
        differences["mssd"].append(model.mssd(*poses) - mssd)
        differences["mspd"].append(model.mspd(*poses, case.K) - mspd)
        if case.depth is not None:
            taus = np.arange(1, 11) * 0.05 * diameter
            differences["vsd"].append(np.subtract(model.vsd(*poses, case.K, case.depth, taus), vsd))
    return differences


TOLERANCES = {"adds": 0.0000065, "add": 0.000185, "mssd": 0.000395, "mspd": 0.355, "vsd": 0.0045}


class TestGdrnpp:
    @pytest.mark.parametrize("metric", TOLERANCES)
    def test_each_pose_has_its_published_error(self, gdrnpp, metric):
        assert np.abs(gdrnpp[metric]).max() <= TOLERANCES[metric]

    def test_every_pose_is_compared(self, gdrnpp):
        assert len(gdrnpp["mssd"]) == 1445

    def test_every_pose_with_a_depth_image_is_rendered(self, gdrnpp):
        assert len(gdrnpp["vsd"]) == 8


@pytest.fixture
def three_boxes(tmp_path):
    """Instances at x = -200, 0 and 200 mm; the middle one is too hidden to be a target."""
    scene, models = tmp_path / "set" / "test" / "000001", tmp_path / "set" / "models_eval"
    (scene / "depth").mkdir(parents=True)
    models.mkdir()
    trimesh.creation.box((30, 40, 120)).export(models / "obj_000001.ply")
    Image.fromarray(np.zeros((480, 640), np.uint16)).save(scene / "depth" / "000000.png")
    places = [
        {"obj_id": 1, "cam_R_m2c": np.eye(3).ravel().tolist(), "cam_t_m2c": [x, 0, 900]}
        for x in (-200, 0, 200)
    ]
    files = {
        models / "models_info.json": {"1": {"diameter": 130}},
        scene / "scene_gt.json": {"0": places},
        scene / "scene_gt_info.json": {"0": [{"visib_fract": share} for share in (0.9, 0.05, 0.5)]},
        scene / "scene_camera.json": {"0": {"cam_K": K.ravel().tolist(), "depth_scale": 1}},
        tmp_path / "set" / "test_targets_bop19.json": [
            {"scene_id": 1, "im_id": 0, "obj_id": 1, "inst_count": 2}
        ],
    }
    for path, content in files.items():
        path.write_text(json.dumps(content))
    return tmp_path / "set"


def estimates_file(path, *found):
    """`found` holds (score, x in millimetres)."""
    rows = "".join(f"1,0,1,{score},1 0 0 0 1 0 0 0 1,{x} 0 900,-1\n" for score, x in found)
    path.write_text("scene_id,im_id,obj_id,score,R,t,time\n" + rows)
    return path


@pytest.mark.parametrize(
    ("found", "recall"),
    [
        pytest.param([(0.1, 200), (0.9, -200)], 1, id="a hidden instance is no target"),
        pytest.param([(0.9, 200), (0.8, 200)], 0.5, id="one instance is matched once"),
        pytest.param([(0.9, 0), (0.8, 200), (0.7, -200)], 0.5, id="only the top two count"),
        pytest.param([(0.9, 200)], 0.5, id="a target without an estimate fails"),
    ],
)
def test_every_score_follows_bops_matching(three_boxes, tmp_path, found, recall):
    run("bop", three_boxes, estimates_file(tmp_path / "a.csv", *found), "--out", tmp_path / "out")
    expected = dict.fromkeys(("recall", "ar", "ar_mssd", "ar_mspd", "ar_vsd"), recall)
    assert picked(Results(tmp_path / "out").overall, expected) == expected


@pytest.fixture
def clean(tmp_path):
    return estimates_file(tmp_path / "a.csv", (0.5, 200.5))


@pytest.fixture
def from_a_spreadsheet(clean, tmp_path):
    rows = clean.read_text().replace(",", ";").replace(".", ",")
    (tmp_path / "b.csv").write_bytes(f"\ufeffMy method\n{rows};;;\n".encode())
    return tmp_path / "b.csv"


def test_a_result_file_may_come_from_a_spreadsheet(clean, from_a_spreadsheet):
    saved, original = (read_estimates([path])[1, 0, 1] for path in (from_a_spreadsheet, clean))
    assert np.array_equal(saved, original)


def test_two_files_for_one_target_are_refused(three_boxes, clean, from_a_spreadsheet, tmp_path):
    outcome = run("bop", three_boxes, clean, from_a_spreadsheet, "--out", tmp_path / "out")
    assert "each method by itself" in outcome.err


def test_a_bad_row_is_named(three_boxes, clean, tmp_path):
    clean.write_text(clean.read_text() + "1,0,1,,1 0 0 0 1 0 0 0 1,0 0 9,1\n")
    assert "line 3" in run("bop", three_boxes, clean, "--out", tmp_path / "out").err


def test_a_folder_that_is_no_data_set_is_refused(clean, tmp_path):
    assert "test_targets_bop19.json" in run("bop", tmp_path, clean, "--out", tmp_path / "out").err


def copy_of_lmo(data, folder):
    return shutil.copytree(data / "bop_lmo", folder, copy_function=os.symlink)


def test_scene_files_may_be_named_after_their_sensor(data, tmp_path):
    folder = copy_of_lmo(data, tmp_path / "other")
    for path in folder.glob("test/*/scene_*.json"):
        path.rename(path.with_stem(f"{path.stem}_cam1"))
    cases = Dataset(folder, None, None).cases({})
    assert sum(len(case.truths) for _, case in cases) == 1445


def test_a_datasets_name_decides_on_add_s(data, tmp_path):
    dataset = Dataset(copy_of_lmo(data, tmp_path / "ycbv"), None, None)
    assert [dataset.takes_adds(k, dataset.model(k)) for k in (1, 10)] == [True, False]
