"""Against published BOP results."""

import json

import numpy as np
import pytest
import trimesh
from PIL import Image

from rig.geometry import K
from rig.results import Results, run
from ros_adds import Model
from ros_adds.formats.bop.dataset import Dataset
from ros_adds.formats.bop.estimates import read_estimates


def test_megapose_gets_its_published_scores(data, tmp_path):
    lmo = data / "bop_lmo"
    outcome = run("bop", lmo, lmo / "results" / "megapose_lmo-test.csv", "--out", tmp_path)
    results = Results(tmp_path)
    overall = results.overall
    assert (overall["ar_mssd"], overall["ar_mspd"]) == (0.49411764705882344, 0.6067128027681661)
    assert (overall["correct"], overall["scored"], overall["missed"]) == (643, 1205, 240)
    assert overall["ar"] is overall["ar_vsd"] is None and "Depth images are missing" in outcome.out
    assert list(results.rows[0])[:4] == ["scene_id", "im_id", "obj_id", "status"]


def test_gdrnpp_agrees_with_its_published_errors_pose_by_pose(data):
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
    compared = rendered = 0
    for number, case in dataset.cases(read_estimates(sorted(folder.glob("*.csv")))):
        model, poses = models[number], (case.truths[0], case.estimates[0])
        *vsd, mssd, mspd, average, diameter = published[case.scene, case.image, number]
        if number in (10, 11):
            assert model.adds(*poses) == pytest.approx(average, abs=0.0000065)
        else:
            assert model.add(*poses) == pytest.approx(average, abs=0.000185)
        assert model.mssd(*poses) == pytest.approx(mssd, abs=0.000395)
        assert model.mspd(*poses, case.K) == pytest.approx(mspd, abs=0.355)
        compared += 1
        if case.depth is not None:
            taus = np.arange(1, 11) * 0.05 * diameter
            assert model.vsd(*poses, case.K, case.depth, taus) == pytest.approx(vsd, abs=0.0045)
            rendered += 1
    assert (compared, rendered) == (1445, 8)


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
    rows = "".join(f"1,0,1,{score},1 0 0 0 1 0 0 0 1,{x} 0 900,-1\n" for score, x in found)
    path.write_text("scene_id,im_id,obj_id,score,R,t,time\n" + rows)
    return path


@pytest.mark.parametrize(
    ("found", "recall"),
    [
        ([(0.1, 200), (0.9, -200)], 1),
        ([(0.9, 200), (0.8, 200)], 0.5),  # one instance is matched once
        ([(0.9, 0), (0.8, 200), (0.7, -200)], 0.5),  # only the top two count
        ([(0.9, 200)], 0.5),
    ],
)
def test_targets_top_estimates_and_matching(three_boxes, tmp_path, found, recall):
    run("bop", three_boxes, estimates_file(tmp_path / "a.csv", *found), "--out", tmp_path / "out")
    overall = Results(tmp_path / "out").overall
    assert [overall[key] for key in ("recall", "ar", "ar_mssd", "ar_mspd", "ar_vsd")] == [
        recall
    ] * 5


def test_result_files(three_boxes, tmp_path):
    clean = estimates_file(tmp_path / "a.csv", (0.5, 200.5))
    saved = tmp_path / "b.csv"
    saved.write_bytes(
        (
            "\ufeffMy method\n" + clean.read_text().replace(",", ";").replace(".", ",") + ";;;\n"
        ).encode()
    )
    assert np.array_equal(read_estimates([saved])[1, 0, 1], read_estimates([clean])[1, 0, 1])
    assert (
        "each method by itself"
        in run("bop", three_boxes, clean, saved, "--out", tmp_path / "out").err
    )
    saved.write_text(clean.read_text() + "1,0,1,,1 0 0 0 1 0 0 0 1,0 0 9,1\n")
    assert "line 3" in run("bop", three_boxes, saved, "--out", tmp_path / "out").err
    assert "test_targets_bop19.json" in run("bop", tmp_path, clean, "--out", tmp_path / "out").err
