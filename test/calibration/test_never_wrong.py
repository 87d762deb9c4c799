"""Recordings from which a wrong calibration could be written: it is right, kept, or refused."""

import re

import numpy as np
import pytest
import yaml
from pytest import approx

from rig.geometry import matrix_of, transform
from rig.results import run
from rig.wrist_lab import WristLab, apart, calibrated

BUMP = transform(rotvec=(0, np.radians(3), 0))
SLIP = transform((0.01, 0, 0))
FLIP = transform(rotvec=(0, 0, np.pi))


def brief(seed, objects=("mug",), **truths):
    return WristLab(seed, objects, duration=15, rate=10, mocap=30, **truths)


def settings_in(path):
    return yaml.safe_load(path.read_bytes())["/**"]["ros__parameters"]


def changed(lab, name, since, camera=None, model=None):
    times, poses = lab.estimates[name]
    before, after = (np.eye(4) if each is None else each for each in (camera, model))
    poses[times >= since] = before @ poses[times >= since] @ after
    return lab


class TestASetUpThatChanges:
    @pytest.mark.parametrize(
        ("since", "change", "cause"),
        [(7, {"camera": BUMP}, "camera was bumped"), (12.5, {"model": SLIP}, "markers slipped")],
    )
    def test_it_is_refused_with_the_time_and_the_remedy(self, tmp_path, since, change, cause):
        case = calibrated(changed(brief(20), "mug", since, **change), tmp_path, status=2)
        found = re.search(rf"changed at ([\d.]+) s.*{cause}.*--start", case.said)
        assert float(found[1]) == approx(since, abs=0.3)
        assert not case.file.exists()

    def test_errors_that_persist_for_a_second_are_no_change(self, tmp_path):
        case = calibrated(WristLab(101, persistence=1), tmp_path)
        assert apart(case.found["camera_offset"], case.lab.camera) < 5

    def test_a_bump_shows_among_errors_that_persist(self, tmp_path):
        lab = changed(WristLab(101, persistence=1), "mug", 5, camera=BUMP)
        assert "camera was bumped" in calibrated(lab, tmp_path, status=2).said

    def test_markers_that_slip_cost_only_their_object(self, tmp_path):
        case = calibrated(changed(brief(21, ("mug", "can")), "can", 6, model=SLIP), tmp_path)
        assert "can is not calibrated: The set-up changed at 6." in case.said
        assert "can.object_offset" not in case.found
        assert apart(case.found["mug.object_offset"], case.lab.offsets["mug"]) < 1


class TestACheck:
    def test_a_resting_object_shows_the_camera_and_leaves_the_rest(self, tmp_path):
        lab = changed(brief(22, still=["mug"]), "mug", 0, camera=BUMP)
        case = calibrated(lab, tmp_path, *lab.given())
        assert apart(case.found["camera_offset"], lab.camera @ np.linalg.inv(BUMP)) < 3
        assert re.search(r"time_offset: 0.037000\s+kept, as this recording cannot", case.said)

    def test_an_estimator_that_stays_flipped_does_not_turn_the_model(self, tmp_path):
        lab = changed(brief(23, ("mug", "can")), "can", 3, model=FLIP)
        case = calibrated(lab, tmp_path, *lab.given())
        assert matrix_of(case.found["can.object_offset"]) == approx(lab.offsets["can"], abs=1e-8)
        assert "can could not be checked" in case.said

    def test_a_camera_that_would_lose_an_object_is_not_written(self, tmp_path):
        lab = changed(brief(24, ("mug", "can")), "mug", 0, camera=transform((0.1, 0, 0)))
        assert "fits frames of can" in calibrated(lab, tmp_path, *lab.given(), status=2).said

    def test_trackers_that_lose_what_is_carried_change_nothing(self, data, tmp_path):
        cell, out = data / "cell", tmp_path / "new.yaml"
        given = ["--config", cell / "lab.yaml", "--config", cell / "calibration.yaml"]
        assert run("calibrate", cell / "trial_3.mcap", *given, "--out", out).status == 0
        new = settings_in(out)
        for key, old in settings_in(cell / "calibration.yaml").items():
            assert new[key] == approx(old, abs=1e-6), key


@pytest.fixture(scope="class", params=["joined", "unjoined"])
def arm(request, folder):
    world = transform((1, -2, 0.3), (0.2, 0.1, 2)) if request.param == "unjoined" else np.eye(4)
    lab = brief(25, mount=np.eye(4), world=world, time_offset=0.1, tf_time_offset=0)
    return calibrated(lab, folder)


class TestAnArmOnTheCamerasClock:
    def test_both_clocks_are_found(self, arm):
        assert (arm.found["time_offset"], arm.found["tf_time_offset"]) == approx((0.1, 0), abs=2e-3)

    def test_no_error_of_the_mount_is_invented(self, arm):
        assert "camera_offset" not in arm.found

    def test_eval_finds_every_frame_correct(self, arm, evaluate):
        overall = evaluate(*arm.flags, "--config", arm.file).overall
        assert (overall["recall"], overall["translation_m"]["mean"] < 0.002) == (1, True)

    def test_a_check_mends_the_clock_of_tf(self, arm, folder):
        wrong = ["--config", arm.file, "--tf-time-offset", 0.03]
        assert run("calibrate", *arm.flags, *wrong, "--out", folder / "b.yaml").status == 0
        new = settings_in(folder / "b.yaml")
        assert (new["time_offset"], new["tf_time_offset"]) == approx((0.1, 0), abs=2e-3)


def test_poses_that_pair_by_index_get_no_clock(data, tmp_path, evaluate):
    case, columns = data / "misread" / "calibrate_by_index", ["qw", "qx", "qy", "qz", "x", "y", "z"]
    sources = ["--estimate", case / "tag.csv", "--estimate-columns", *columns]
    sources += ["--ground-truth", case / "mocap.csv", "--ground-truth-columns", *columns]
    assert run("calibrate", *sources, "--out", tmp_path / "a.yaml").status == 0
    assert "time_offset" not in settings_in(tmp_path / "a.yaml")
    assert evaluate(*sources, "--config", tmp_path / "a.yaml").overall["scored"] == 208


class TestTruthError:
    def test_it_bounds_the_true_error_and_not_by_much(self, tmp_path):
        case = calibrated(lab := brief(26, persistence=0.5, jitter=0), tmp_path)
        camera, model = (matrix_of(case.found[k]) for k in ("camera_offset", "mug.object_offset"))
        bodies = lab.truths["mug"][1]
        off = np.linalg.inv(camera) @ bodies @ model
        off -= np.linalg.inv(lab.camera) @ bodies @ lab.offsets["mug"]
        error = np.linalg.norm(off @ (0.1, 0, 0, 1), axis=1).mean()
        assert error < case.found["mug.truth_error"] < 8 * error

    def test_it_covers_how_far_two_runs_of_a_real_rig_differ(self, data, tmp_path):
        found = []
        for name in ("run_1", "run_2"):
            camera, vicon = (
                data / "hand_eye" / f"{name}_{each}.txt" for each in ("camera", "vicon")
            )
            run(
                "calibrate", "--estimate", camera, "--ground-truth", vicon, "--out", tmp_path / name
            )
            found.append(settings_in(tmp_path / name))
        bodies = np.array([matrix_of(row[1:]) for row in np.loadtxt(vicon)[::20]])
        one, other = (
            np.linalg.inv(matrix_of(f["camera_offset"])) @ bodies @ matrix_of(f["object_offset"])
            for f in found
        )
        differ = np.linalg.norm((one - other)[:, :3, 3], axis=1).mean()
        assert min(f["truth_error"] for f in found) > max(differ, 0.01)
