"""`ros-adds calibrate` with a wrist camera, several objects, drift, and last week's values."""

import re

import numpy as np
import pytest
import yaml
from pytest import approx

from rig import messages as m
from rig.geometry import EPOCH, SECOND, pose_at, seven, stamps, transform
from rig.results import run
from rig.wrist_lab import WristLab, apart, calibrated

MOUNT = transform((0.008, -0.004, 0.008), np.radians([1.2, 0, 1.6]))  # 12 mm and 2°
WORLD = transform((1, -2, 0.3), (0.2, 0.1, 2))
FIVE = ("mug", "drill", "can", "box", "bowl")


def mean_error(evaluate, case):
    """In millimetres; the noise alone gives 1.6."""
    return 1e3 * evaluate(*case.flags, "--config", case.file).overall["translation_m"]["mean"]


@pytest.fixture(scope="class")
def wrong_mount(folder):
    return calibrated(WristLab(1, duration=20, mount=MOUNT, still=["mug"]), folder)


class TestAWrongMount:
    def test_the_object_offset_is_right(self, wrong_mount):
        assert apart(wrong_mount.found["mug.object_offset"], wrong_mount.lab.offsets["mug"]) < 1

    def test_it_says_how_far_off_it_is(self, wrong_mount):
        off = re.search(r"off by ([\d.]+) mm and ([\d.]+)°", wrong_mount.said).groups()
        assert list(map(float, off)) == approx([12, 2], rel=0.06)

    def test_the_settings_correct_it(self, wrong_mount, evaluate):
        assert mean_error(evaluate, wrong_mount) < 1.9

    def test_its_own_file_is_checked_and_replaced(self, wrong_mount):
        outcome = run(
            "calibrate", *wrong_mount.flags, "--config", wrong_mount.file, "--out", wrong_mount.file
        )
        assert "so it stays" in outcome.out
        again = yaml.safe_load(wrong_mount.file.read_bytes())["/**"]["ros__parameters"]
        assert again["camera_pose"] == "/tf:camera"
        assert again["camera_offset"] == approx(wrong_mount.found["camera_offset"], abs=1e-8)


def test_a_right_mount_is_left_alone(tmp_path):
    case = calibrated(WristLab(2, duration=12, mount=np.eye(4), still=["mug"]), tmp_path)
    assert set(case.found) == {"time_offset", "mug.object_offset", "mug.truth_error"}


@pytest.fixture(scope="class")
def unjoined(folder):
    return calibrated(
        WristLab(3, ("mug", "can"), 15, mount=MOUNT, world=WORLD, still=["can"]), folder
    )


class TestAMocapThatNothingJoinsToTheRobot:
    def test_the_world_offset_is_found(self, unjoined):
        assert apart(unjoined.found["world_offset"], WORLD) < 2

    def test_an_object_that_rests_is_found_beside_one_that_moves(self, unjoined):
        assert apart(unjoined.found["can.object_offset"], unjoined.lab.offsets["can"]) < 1

    def test_eval_takes_the_settings(self, unjoined, evaluate):
        assert mean_error(evaluate, unjoined) < 1.9


class TestAnUnjoinedObjectThatNeverMoves:
    LAB = WristLab(4, duration=15, mount=np.eye(4), world=WORLD, still=["mug"])

    def test_it_is_refused_with_what_to_do(self, tmp_path):
        said = calibrated(self.LAB, tmp_path, status=2).said
        assert re.search("`world_offset` cannot be told from `object_offset`.*give one", said)

    def test_its_own_offset_is_then_enough(self, tmp_path):
        case = calibrated(self.LAB, tmp_path, "--object-offset", *seven(self.LAB.offsets["mug"]))
        assert apart(case.found["world_offset"], WORLD) < 3


@pytest.fixture(scope="class")
def five(folder):
    lab = WristLab(5, (*FIVE, "other"), duration=15, still=["box"])
    lab.estimates["other"] = lab.estimates["mug"][0], lab.estimates["mug"][1][::-1]
    return calibrated(lab, folder, "--bowl.symmetry", "z", "--report", folder / "page.html")


class TestSeveralObjects:
    def test_they_share_one_camera(self, five):
        assert apart(five.found["camera_offset"], five.lab.camera) < 0.7

    @pytest.mark.parametrize("name", FIVE)
    def test_each_is_found_also_a_still_or_a_symmetric_one(self, five, name):
        assert apart(five.found[f"{name}.object_offset"], five.lab.offsets[name]) < 0.5

    def test_one_that_cannot_be_calibrated_is_named(self, five):
        assert ("other is not calibrated" in five.said, "other.object_offset" in five.found) == (
            True,
            False,
        )

    def test_the_page_draws_each(self, five, folder):
        assert (folder / "page.html").read_text().count("<svg") == 10 * len(FIVE)


def test_a_bowl_by_itself(tmp_path):
    case = calibrated(WristLab(6, ["bowl"], 15), tmp_path, "--symmetry", "z")
    assert apart(case.found["bowl.object_offset"], case.lab.offsets["bowl"]) < 0.5


@pytest.fixture(scope="class")
def drifting(folder):
    return calibrated(WristLab(7, duration=100, rate=4, mocap=25, drift=420e-6), folder)


class TestClocksThatDrift:
    def test_the_drift_is_found(self, drifting):
        assert drifting.found["time_drift"] == approx(420e-6, abs=30e-6)

    def test_eval_applies_it(self, drifting, evaluate):
        assert mean_error(evaluate, drifting) < 1.9

    def test_the_diagnosis_sees_it(self, drifting, evaluate):
        results = evaluate(*drifting.flags, "--config", drifting.file, "--time-drift", 0)
        assert "time_drift" in [each["code"] for each in results.summary["notices"]]


def test_no_drift_is_written_where_there_is_none(tmp_path):
    assert (
        "time_drift" not in calibrated(WristLab(8, duration=70, rate=4, mocap=25), tmp_path).found
    )


def test_the_node_and_eval_apply_a_drift(either):
    def ahead(stamp):
        return pose_at(stamp + SECOND // 10 + (stamp - EPOCH + 20 * SECOND) // 100)

    sent = m.merged(
        m.stream("/ground_truth", stamps(100, 0, 2)),
        m.plain("/estimate", stamps(20, 0, 1.5), ahead, latency=0.4),
    )
    results = either(sent, time_offset=0.1, time_drift=0.01, time_reference=EPOCH / SECOND - 20)
    assert [
        int(row["stamp_ns"])
        for row in results.rows
        if row["adds_m"] and float(row["adds_m"]) < 1e-5
    ] == stamps(20, 0, 1.5)


def test_an_error_of_scale_is_reported_and_not_absorbed(tmp_path):
    case = calibrated(WristLab(9, scale=1.03), tmp_path)
    assert (apart(case.found["camera_offset"], case.lab.camera) < 2, "+3.0%" in case.said) == (
        True,
        True,
    )


def test_given_values_are_checked(tmp_path):
    lab = WristLab(10, duration=15)
    moved = lab.camera @ transform((0.005, 0, 0))
    given = [
        "--time-offset",
        0.03,
        "--camera-offset",
        *seven(moved),
        "--object-offset",
        *seven(lab.offsets["mug"]),
    ]
    figures = re.findall(r"moved by ([-+\d.]+) m", calibrated(lab, tmp_path, *given).said)
    assert list(map(float, figures)) == approx([7, 5, 0], abs=1)


def test_only_the_chosen_stretch_counts(tmp_path):
    lab = WristLab(11, duration=30)
    times, poses = lab.estimates["mug"]
    poses[times > 20] = transform((0.02, 0, 0)) @ poses[times > 20]
    assert apart(calibrated(lab, tmp_path, "--end", 19).found["camera_offset"], lab.camera) < 2


def test_one_objects_scale_is_not_anothers(tmp_path):
    lab = WristLab(12, ("tag", "box"), 15, still=["box"])
    lab.estimates["tag"][1][:, :3, 3] *= 1.03
    assert apart(calibrated(lab, tmp_path).found["box.object_offset"], lab.offsets["box"]) < 2


def test_an_object_with_a_delay_of_its_own_is_named(tmp_path):
    lab = WristLab(13, ("mug", "can"), 12)
    lab.estimates["can"] = lab.estimates["can"][0] + 0.03, lab.estimates["can"][1]
    assert "does not keep the common clock" in calibrated(lab, tmp_path).said


def test_a_drift_that_did_not_come_true_is_not_carried_on(tmp_path):
    lab = WristLab(14, duration=12)
    given = ["--camera-offset", *seven(lab.camera), "--object-offset", *seven(lab.offsets["mug"])]
    given += [
        "--time-offset",
        0.037,
        "--time-drift",
        1e-4,
        "--time-reference",
        EPOCH / SECOND - 3600,
    ]
    assert calibrated(lab, tmp_path, *given).found["time_drift"] == 0
