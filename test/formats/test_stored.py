"""Files of each format version open whole in every later release."""

import shutil
from dataclasses import asdict

import numpy as np
import pytest
import yaml

from rig.calibration import CAMERA, MODEL, TIME_OFFSET, made_up
from rig.geometry import matrix_of, motion
from rig.page import Page
from rig.results import ROOT, picked, run
from ros_adds.formats.results.reading import Run
from ros_adds.formats.results.schema import FORMAT_VERSION
from ros_adds.formats.settings_files import is_ros_parameter, read_settings
from ros_adds.settings.config import Config

FORMAT_1 = ROOT / "test" / "stored" / "format_1"
CALIBRATION = FORMAT_1 / "calibration.yaml"  # what calibrate wrote for `made_up(folder, motion)`

IDENTITY = (0, 0, 0, 0, 0, 0, 1)
SHARED = {
    "model_units": "mm",
    "model_samples": 2000,
    "search": "open3d",
    "estimate_frame": "camera_optical",
    "ground_truth_frame": "mocap",
    "camera_pose": "/rigid_bodies:camera",
    "camera_offset": (0.01, -0.02, 0.03, 0.5, -0.5, 0.5, 0.5),
    "time_offset": -0.025,
    "max_gap": 0.05,
    "max_latency": 4,
    "miss_after": 0.75,
    "expected_rate": 15,
    "drop_repeats": False,
    "threshold_m": 0.02,
    "window": 3,
    "min_recall": 0.9,
    "min_frames": 8,
    "max_age": 0.4,
}
DEFAULTS = {
    "object_offset": IDENTITY,
    "estimate_offset": IDENTITY,
    "threshold_ratio": 0.1,
    "window_frames": None,
    "metrics": ("adds",),
    "symmetry": None,
    "camera_info": "auto",
    "depth": None,
    "tf_topics": ("/tf",),
    "tf_static_topics": None,
}
OWN = {
    "mug": {
        "model": f"{FORMAT_1}/meshes/mug.ply",
        "estimate": "/detections:mug",
        "ground_truth": "/rigid_bodies:mug",
        "object_offset": pytest.approx((0, 0, -0.04, 0, 0.6, 0, 0.8), abs=1e-15),
        "threshold_ratio": 0.05,
        "threshold_m": None,
    },
    "003_box": {
        "model": "package://lab_models/meshes/box.obj",
        "model_units": "m",
        "model_samples": "auto",
        "estimate": "/tf:tag36h11:3",
        "estimate_offset": (0.1, 0, 0, 0, 0, 1, 0),
        "ground_truth": "/vrpn/box/pose",
        "symmetry": ("x2", "y2"),
        "window_frames": 40,
    },
    "can": {
        "model": "/opt/models/obj_000005.ply",
        "estimate": "/can/pose",
        "ground_truth": "/rigid_bodies:can",
        "symmetry": (f"{FORMAT_1}/meshes/models_info.json:5",),
        "metrics": ("mssd", "add", "mspd", "projection", "vsd"),
        "camera_info": "/camera/camera_info",
        "depth": "/camera/depth",
        "expected_rate": 0,
    },
}


def test_the_results_open(tmp_path):
    outcome = run("report", FORMAT_1, "--out", tmp_path / "page.html")
    assert outcome.status == 0, outcome
    assert "Recall 50%. 10 of 20 frames" in Page(tmp_path / "page.html").text


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION))
class TestAnOlderFormat:
    @pytest.fixture
    def runs(self, version):
        return [Run("", FORMAT_1.with_name(f"format_{v}")) for v in (version, FORMAT_VERSION)]

    def test_it_has_every_figure_of_the_present_one(self, runs):
        old, new = ([run.summary["overall"], *run.summary["objects"].values()] for run in runs)
        assert list(map(set, old)) == list(map(set, new))

    def test_it_has_every_column_of_the_present_one(self, runs):
        old, new = (set(frames.columns) for run in runs for frames in run.frames.values())
        assert old == new


@pytest.fixture(params=[None, "/adds_monitor"], ids=["for a command", "for the node"])
def parameters(request):
    given = read_settings(FORMAT_1 / "parameters.yaml", request.param)
    return Config({key: value for key, value in given.items() if not is_ros_parameter(key)})


class TestTheParametersFile:
    def test_it_names_its_objects(self, parameters):
        assert list(parameters.objects) == list(OWN)

    def test_its_record_lies_beside_it(self, parameters):
        assert parameters.record == f"{FORMAT_1}/runs/today"

    @pytest.mark.parametrize("name", OWN)
    def test_each_object_has_every_setting(self, parameters, name):
        expected = DEFAULTS | SHARED | OWN[name]
        assert picked(asdict(parameters.objects[name]), expected) == expected


@pytest.fixture(scope="class")
def sources(folder):
    return made_up(folder, motion)


@pytest.fixture(scope="class")
def calibrated(evaluate, sources):
    return evaluate(*sources, "--config", CALIBRATION)


class TestTheCalibrationFile:
    @pytest.mark.parametrize("setting", ["time_offset", "camera_offset", "object_offset"])
    def test_each_value_is_in_force_as_written(self, calibrated, setting):
        written = yaml.safe_load(CALIBRATION.read_bytes())["/**"]["ros__parameters"]
        assert calibrated.summary["config"][setting] == pytest.approx(written[setting], abs=1e-9)

    def test_its_time_offset_is_the_recordings(self, calibrated):
        assert calibrated.summary["config"]["time_offset"] == pytest.approx(TIME_OFFSET, abs=0.002)

    @pytest.mark.parametrize(
        ("setting", "true"),
        [
            pytest.param("camera_offset", CAMERA, id="camera"),
            pytest.param("object_offset", MODEL, id="object"),
        ],
    )
    def test_its_poses_are_the_recordings(self, calibrated, setting, true):
        found = matrix_of(calibrated.summary["config"][setting])
        np.testing.assert_allclose(found, true, atol=0.002)

    def test_it_leaves_only_the_estimators_noise(self, calibrated):
        mean_length = 0.001 * np.sqrt(8 / np.pi)  # of a normal vector with 1 mm on each axis
        assert calibrated.overall["translation_m"]["mean"] == pytest.approx(mean_length, rel=0.1)

    def test_calibrate_may_replace_it(self, sources, tmp_path):
        assert run("calibrate", *sources, "--out", shutil.copy(CALIBRATION, tmp_path)).status == 0


@pytest.mark.parametrize(
    "resaved",
    [
        lambda header, rows: "\n".join([header, *rows]),
        lambda header, rows: "\r\n".join([header, *rows[::-1], ""]),
    ],
    ids=["without a last line end", "sorted another way"],
)
def test_frames_that_were_saved_again_are_the_same(resaved, tmp_path):
    stored = next((ROOT / "test" / "stored" / "format_3").rglob("frames.csv"))
    folder = shutil.copytree(stored.parent, tmp_path / "copy")
    header, *rows = stored.read_text().splitlines()
    (folder / "frames.csv").write_text(resaved(header, rows))
    for name, frames in Run("stored", stored.parent).frames.items():
        assert Run("copy", folder).frames[name].stamps.tolist() == frames.stamps.tolist()
