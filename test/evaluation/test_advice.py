"""Advice on the set-up comes where it is right, and only there."""

import numpy as np
import pytest

import ros_adds
from rig.feed import Feed, estimates, transforms, truth
from rig.geometry import motion, seconds, seven, stamps, transform
from rig.replay import Replay

BOTH = pytest.mark.parametrize("way", [Replay, Feed])
GLUE = transform((0.03, 0.01, 0.02), (0.5, 1.0, 0.2))


def judged(estimated, true=motion, way=Replay, end=6, **settings):
    tracked = truth(0, end, 50, make=lambda t: seven(true(seconds(t))))
    sent = estimates(0, end - 0.1, make=lambda t: seven(estimated(seconds(t))))
    return way(**settings).play(tracked, sent).finish()


def test_a_spun_can_is_no_offset(tmp_path, data):
    can = ros_adds.Model.load(data / "models" / "ycb_tomato_soup_can.xyz", symmetry="z")
    spin = can.symmetry.transforms[100]
    assert not judged(lambda time: motion(time) @ spin, model=can).codes


@BOTH
def test_an_offset_is_named_unless_the_tracker_was_right_at_first(way):
    always = judged(lambda time: motion(time) @ GLUE, way=way)
    stuck = judged(lambda time: motion(time) @ (GLUE if time > 1 else np.eye(4)), way=way, end=20)
    assert (always.codes, stuck.codes) == ({"constant_offset"}, set())


@pytest.mark.parametrize(
    ("scale", "shift", "codes"), [(1.04, 0, set()), (1, 0.03, {"constant_offset"})]
)
def test_an_error_of_scale_is_no_offset(scale, shift, codes):
    def estimated(time):
        pose = motion(time)
        pose[:3, 3] = scale * pose[:3, 3] + (0, 0, shift)
        return pose

    assert judged(estimated).codes == codes


def test_the_quaternions_order_is_checked_behind_both_offsets():
    camera = transform((0.2, 0, 0.1), (0.3, 0, 1))

    def w_first(stamp):
        *place, x, y, z, w = seven(camera @ motion(seconds(stamp)) @ np.linalg.inv(GLUE))
        return *place, w, x, y, z

    feed = Feed(object_offset=seven(GLUE), camera_offset=seven(camera))
    assert "quaternion_order" in feed.play(truth(0, 3, make=w_first), estimates(0, 3)).codes


@pytest.mark.parametrize(
    ("truth_error", "words"), [(0.006, None), (0.0105, "between 0.50 and 1.00")]
)
def test_an_uncertain_ground_truth_bounds_recall(truth_error, words):
    """Half of the frames are 5 mm off, and the others 25 mm."""

    def estimated(time):
        return transform((0.005 if time < 2.925 else 0.025, 0, 0)) @ motion(time)

    feed = judged(estimated, metrics="add", threshold_m=0.02, truth_error=truth_error)
    notice = feed.notices.get("uncertain_truth")
    assert words in notice.text if words else notice is None


@BOTH
@pytest.mark.parametrize("camera_pose", [None, "/tf:wrist"])
def test_an_arm_may_be_on_the_cameras_clock(way, camera_pose):
    """The mocap's clock is 0.1 s ahead."""

    def arm(stamp):
        return transform((0.5 * np.sin(seconds(stamp)), 0, 0), (0, 0.4 * seconds(stamp), 0))

    def seen(stamp):
        return seven(np.linalg.inv(arm(stamp)) @ motion(seconds(stamp)))

    sent = (
        truth(0, 4, make=lambda t: seven(motion(seconds(t) - 0.1))),
        transforms("wrist", stamps(100, 0, 4), lambda t: seven(arm(t))),
        estimates(0.2, 3.7, make=seen, frame="wrist"),
    )
    feed = way(time_offset=0.1, tf_time_offset=0, camera_pose=camera_pose).play(*sent).finish()
    assert (feed.overall["scored"], feed.overall["adds_m"]["max"] < 1e-4) == (70, True)


@pytest.mark.parametrize("trial", [1, 2, 3, 4])
@pytest.mark.parametrize("method", ["p2plane", "p2point"])
def test_no_trial_of_a_picking_cell_gets_a_warning(data, trial, method):
    cell = data / "cell"
    sources = {n: {"estimate": f"/{method}/detections:{n}"} for n in ("drill", "can", "bowl")}
    config = [cell / "lab.yaml", cell / "calibration.yaml"]
    results = ros_adds.evaluate(cell / f"trial_{trial}.mcap", config=config, **sources)
    assert [each for each in results.summary["notices"] if each["level"] != "note"] == []
