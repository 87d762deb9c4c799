"""`ros-adds calibrate`."""

import numpy as np
import pytest
import yaml

from rig import messages as m
from rig.bags import write_mcap
from rig.calibration import KnownOffsets
from rig.geometry import (
    SECOND,
    matrix_of,
    motion,
    random_pose,
    seconds,
    seven,
    stamps,
    transform,
    write_trajectory,
)
from rig.messages import merged, stream
from rig.results import run

CAMERA, MODEL = (
    transform((0.3, -0.2, 0.5), (1, 2, 0.5)),
    transform((0.03, 0.01, -0.05), (-1, 0.2, 2)),
)


@pytest.fixture
def calibrate(tmp_path):
    def calibrate(*arguments, status=0):
        outcome = run("calibrate", *arguments, "--out", tmp_path / "found.yaml")
        assert outcome.status == status, outcome
        if status:
            return outcome.err
        return yaml.safe_load((tmp_path / "found.yaml").read_bytes())["/**"]["ros__parameters"]

    return calibrate


def as_files(folder, truths, estimates):
    return (
        *("--ground-truth", write_trajectory(folder / "truth.txt", truths)),
        *("--estimate", write_trajectory(folder / "estimate.txt", estimates)),
    )


def made_up(folder, move, noise=0.001):
    rng = np.random.default_rng(0)
    truths = [
        (t, seven(move(seconds(t)) @ random_pose(rng, 1e-4, 1e-3))) for t in stamps(100, 0, 20)
    ]
    seen = [
        (
            t,
            seven(
                np.linalg.inv(CAMERA)
                @ move(seconds(t) + 0.05)
                @ MODEL
                @ random_pose(rng, noise, 0.01)
            ),
        )
        for t in stamps(20, 0, 19)
    ]
    return as_files(folder, truths, seen)


@pytest.mark.parametrize(
    ("seed", "time_offset", "flips"),
    [
        *((seed, 0.037, 0) for seed in range(8)),
        (8, -4.2, 0),
        (9, 1305031000.5, 0),
        (10, 0.037, 0.3),
    ],
)
def test_known_offsets_on_real_motion(data, tmp_path, calibrate, seed, time_offset, flips):
    case = KnownOffsets(seed, time_offset, flips=flips)
    truths = zip(case.truth_stamps, case.truth_poses, strict=True)
    found = calibrate(
        *as_files(tmp_path, truths, zip(case.stamps, map(seven, case.estimates), strict=True))
    )
    assert found["time_offset"] == pytest.approx(time_offset, abs=0.001)
    assert (
        case.mean_error(matrix_of(found["camera_offset"]), matrix_of(found["object_offset"]))
        < 0.0005
    )


def test_the_real_pair_and_eval_takes_the_file(data, tmp_path, calibrate, evaluate):
    sources = ["--estimate", data / "mocap" / "freiburg1_xyz-rgbdslam.txt"]
    sources += ["--ground-truth", data / "mocap" / "freiburg1_xyz-groundtruth.txt"]
    calibrate(*sources)
    assert (
        evaluate(*sources, "--config", tmp_path / "found.yaml").overall["translation_m"]["mean"]
        < 0.015
    )


MOTIONS = {
    "stands still": lambda t: motion(0),
    "only translates": lambda t: transform(motion(t)[:3, 3]),
    "one axis only": lambda t: transform(motion(t)[:3, 3], np.multiply((1, 2, 2), np.sin(0.8 * t))),
}


@pytest.mark.parametrize("fault", MOTIONS)
def test_motion_that_determines_too_little_is_refused(tmp_path, calibrate, fault):
    message = calibrate(*made_up(tmp_path, MOTIONS[fault]), status=2)
    assert fault in message and "two axes" in message and not (tmp_path / "found.yaml").exists()


def test_a_given_setting_is_held_fixed_and_lets_simpler_motion_do(tmp_path, calibrate):
    found = calibrate(
        *made_up(tmp_path, MOTIONS["only translates"]), "--object-offset", *seven(MODEL)
    )
    np.testing.assert_allclose(matrix_of(found["object_offset"]), MODEL, atol=1e-8)
    np.testing.assert_allclose(matrix_of(found["camera_offset"]), CAMERA, atol=0.002)
    assert found["time_offset"] == pytest.approx(0.05, abs=0.002)
    assert calibrate(*made_up(tmp_path, motion), "--time-offset", 0.04)["time_offset"] == 0.04


def test_streams_of_two_different_objects_are_refused(tmp_path, calibrate):
    truths = [(t, seven(motion(seconds(t)))) for t in stamps(50, 0, 20)]
    others = [(t, seven(motion(1.9 * seconds(t)))) for t in stamps(20, 0, 20)]
    assert "same object" in calibrate(*as_files(tmp_path, truths, others), status=2)


@pytest.mark.parametrize("through", ["camera_pose", "tf"])
def test_a_moving_camera_and_a_resting_object(tmp_path, calibrate, evaluate, through):
    table = transform((1, 0, 0), (0, 0, 1))

    def seen(stamp):
        camera = motion(seconds(stamp + SECOND // 20)) @ CAMERA
        return m.pose_stamped(stamp, seven(np.linalg.inv(camera) @ table @ MODEL), "camera")

    def arm(stamp):
        return m.tf(m.link(stamp, "world", "camera", seven(motion(seconds(stamp)) @ CAMERA)))

    times = stamps(100, 0, 15)
    carrier = stream("/tf", times, arm) if through == "tf" else stream("/wrist", times)
    resting = stream("/ground_truth", times, lambda t: m.pose_stamped(t, seven(table)))
    bag = write_mcap(
        tmp_path / "a.mcap", merged(carrier, resting, stream("/estimate", stamps(20, 0, 14), seen))
    )
    flags = [] if through == "tf" else ["--camera-pose", "/wrist"]
    found = calibrate(bag, *flags)
    assert ("camera_offset" in found) == (through == "camera_pose")
    np.testing.assert_allclose(matrix_of(found["object_offset"]), MODEL, atol=1e-4)
    assert (
        evaluate(bag, *flags, "--config", tmp_path / "found.yaml").overall["adds_m"]["max"] < 1e-4
    )


def test_a_file_with_other_settings_is_never_replaced(tmp_path, calibrate):
    sources = made_up(tmp_path, motion)
    calibrate(*sources)
    edited = (tmp_path / "found.yaml").read_text(encoding="utf-8") + "    window: 2\n"
    (tmp_path / "found.yaml").write_text(edited, encoding="utf-8")
    assert "another --out" in calibrate(*sources, status=2)
    assert (tmp_path / "found.yaml").read_text(encoding="utf-8") == edited
