"""`ros-adds calibrate`."""

from types import SimpleNamespace

import numpy as np
import pytest
import yaml

from rig import messages as m
from rig.bags import write_mcap
from rig.calibration import CAMERA, MODEL, TIME_OFFSET, KnownOffsets, as_files, made_up
from rig.geometry import (
    SECOND,
    matrix_of,
    motion,
    seconds,
    seven,
    stamps,
    transform,
)
from rig.messages import merged, stream
from rig.results import run


def calibrate(folder, *arguments, status=0):
    """Writes found.yaml; gives its settings, or the refusal's text."""
    outcome = run("calibrate", *arguments, "--out", folder / "found.yaml")
    assert outcome.status == status, outcome
    if status:
        return outcome.err
    return yaml.safe_load((folder / "found.yaml").read_bytes())["/**"]["ros__parameters"]


RECORDINGS = {
    "a small offset": {"seed": 0, "time_offset": 0.037},
    "seconds early": {"seed": 8, "time_offset": -4.2},
    "another epoch": {"seed": 9, "time_offset": 1305031000.5},
    "many flips": {"seed": 10, "time_offset": 0.037, "flips": 0.3},
}


@pytest.fixture(scope="class", params=RECORDINGS)
def real_motion(request, data, folder):
    known = RECORDINGS[request.param]
    case = KnownOffsets(**known)
    truths = zip(case.truth_stamps, case.truth_poses, strict=True)
    estimates = zip(case.stamps, map(seven, case.estimates), strict=True)
    found = calibrate(folder, *as_files(folder, truths, estimates))
    return SimpleNamespace(case=case, time_offset=known["time_offset"], found=found)


class TestKnownOffsetsOnRealMotion:
    def test_the_time_offset_is_found_to_a_millisecond(self, real_motion):
        assert real_motion.found["time_offset"] == pytest.approx(real_motion.time_offset, abs=0.001)

    def test_the_poses_are_found_to_half_a_millimetre(self, real_motion):
        camera, model = (
            matrix_of(real_motion.found[k]) for k in ("camera_offset", "object_offset")
        )
        assert real_motion.case.mean_error(camera, model) < 0.0005


def test_eval_takes_the_calibration_of_a_real_pair(data, tmp_path, evaluate):
    sources = ["--estimate", data / "mocap" / "freiburg1_xyz-rgbdslam.txt"]
    sources += ["--ground-truth", data / "mocap" / "freiburg1_xyz-groundtruth.txt"]
    calibrate(tmp_path, *sources)
    results = evaluate(*sources, "--config", tmp_path / "found.yaml")
    assert results.overall["translation_m"]["mean"] < 0.015


MOTIONS = {
    "stands still": lambda t: motion(0),
    "only translates": lambda t: transform(motion(t)[:3, 3]),
    "one axis only": lambda t: transform(motion(t)[:3, 3], np.multiply((1, 2, 2), np.sin(0.8 * t))),
}


@pytest.fixture(scope="class", params=MOTIONS)
def refusal(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("refused")
    message = calibrate(folder, *made_up(folder, MOTIONS[request.param]), status=2)
    return SimpleNamespace(fault=request.param, message=message, out=folder / "found.yaml")


class TestMotionThatDeterminesTooLittle:
    def test_the_fault_is_named(self, refusal):
        assert refusal.fault in refusal.message

    def test_the_remedy_is_named(self, refusal):
        assert "two axes" in refusal.message

    def test_no_file_is_written(self, refusal):
        assert not refusal.out.exists()


@pytest.fixture(scope="class")
def without_turns(folder):
    sources = made_up(folder, MOTIONS["only translates"])
    return calibrate(folder, *sources, "--object-offset", *seven(MODEL))


class TestAGivenObjectOffset:
    def test_it_is_held_fixed(self, without_turns):
        np.testing.assert_allclose(matrix_of(without_turns["object_offset"]), MODEL, atol=1e-8)

    def test_translation_alone_then_gives_the_camera_offset(self, without_turns):
        np.testing.assert_allclose(matrix_of(without_turns["camera_offset"]), CAMERA, atol=0.002)

    def test_translation_alone_then_gives_the_time_offset(self, without_turns):
        assert without_turns["time_offset"] == pytest.approx(TIME_OFFSET, abs=0.002)


def test_a_given_time_offset_is_held_fixed(tmp_path):
    found = calibrate(tmp_path, *made_up(tmp_path, motion), "--time-offset", 0.04)
    assert found["time_offset"] == 0.04


def test_streams_of_two_different_objects_are_refused(tmp_path):
    truths = [(t, seven(motion(seconds(t)))) for t in stamps(50, 0, 20)]
    others = [(t, seven(motion(1.9 * seconds(t)))) for t in stamps(20, 0, 20)]
    assert "same object" in calibrate(tmp_path, *as_files(tmp_path, truths, others), status=2)


@pytest.fixture(scope="class", params=["camera_pose", "tf"])
def moving_camera(request, folder):
    through = request.param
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
        folder / "a.mcap", merged(carrier, resting, stream("/estimate", stamps(20, 0, 14), seen))
    )
    flags = [] if through == "tf" else ["--camera-pose", "/wrist"]
    found = calibrate(folder, bag, *flags)
    return SimpleNamespace(through=through, sources=[bag, *flags], found=found)


class TestAMovingCameraAndARestingObject:
    def test_a_camera_offset_is_written_unless_tf_holds_it(self, moving_camera):
        assert ("camera_offset" in moving_camera.found) == (moving_camera.through != "tf")

    def test_the_object_offset_is_found(self, moving_camera):
        found = matrix_of(moving_camera.found["object_offset"])
        np.testing.assert_allclose(found, MODEL, atol=1e-4)

    def test_eval_then_finds_no_error(self, moving_camera, evaluate, folder):
        results = evaluate(*moving_camera.sources, "--config", folder / "found.yaml")
        assert results.overall["adds_m"]["max"] < 1e-4


@pytest.fixture(scope="class")
def edited(folder):
    sources, out = made_up(folder, motion), folder / "found.yaml"
    calibrate(folder, *sources)
    before = out.read_bytes() + b"    window: 2\n"
    out.write_bytes(before)
    message = calibrate(folder, *sources, status=2)
    return SimpleNamespace(message=message, before=before, after=out.read_bytes())


class TestAFileWithOtherSettings:
    def test_another_file_is_asked_for(self, edited):
        assert "another --out" in edited.message

    def test_it_is_never_replaced(self, edited):
        assert edited.after == edited.before
