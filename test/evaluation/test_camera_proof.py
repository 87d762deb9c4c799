"""A frame leaves recall as out of view only by a camera that the estimates bear out."""

import numpy as np
import pytest

from rig import messages as m
from rig.bags import write_mcap
from rig.geometry import EPOCH, K, blob, place, seconds, seven, stamps, transform
from rig.messages import merged, plain, stream

FRAMES = stamps(20, 0, 6)
P = np.column_stack([K, [0, 0, 0]])
TURN = transform(rotvec=(0, 0.3, 0))[:3, :3]


def sweep(stamp):
    """From straight ahead to 80° to the right."""
    return transform(rotvec=(0, seconds(stamp) / 6 * 1.4, 0)) @ transform((0, 0, 0.8))


def seen_by(*cameras):
    """Each camera gives the homogeneous pixels of points."""

    def shows(camera, stamp):
        u, v, w = camera(place(sweep(stamp), blob())).T
        return ((w > 0) & (abs(u / w - 319.5) < 320) & (abs(v / w - 239.5) < 240)).any()

    return [stamp for stamp in FRAMES if any(shows(each, stamp) for each in cameras)]


def pinhole(points):
    return points @ K.T


def barrel(points):
    """With k1 = -0.3, which turns back at r² = 1 / 0.9."""
    rays = points[:, :2] / points[:, 2:]
    r2 = np.sum(rays**2, axis=1, keepdims=True)
    return np.hstack([rays * (1 - 0.3 * r2), np.where(r2 < 1 / 0.9, 1, -1)]) @ K.T


def fisheye(points):
    angle, way = np.arccos(points[:, 2] / np.linalg.norm(points, axis=1)), points[:, :2]
    way = way / np.linalg.norm(way, axis=1, keepdims=True)
    return np.column_stack([way * angle[:, None], np.ones(len(way))]) @ K.T


@pytest.fixture
def absences(evaluate, tmp_path):
    """The missed frames and those out of view. The estimates are in the frame `base`."""

    def absences(answered, fields=(), mount=lambda t: np.eye(4), topic="/tf_static"):
        def info(stamp):
            kind, usual = m.camera_info(stamp, "optical")
            return kind, usual | dict(fields)

        def link(stamp):
            return m.tf(m.link(stamp, "base", "optical", seven(mount(stamp))))

        def in_base(stamp):
            return seven((mount(stamp) if topic == "/tf" else np.eye(4)) @ sweep(stamp))

        def listed(stamp):
            return m.detections(stamp, [("mug", 1, in_base(stamp))] * (stamp in answered), "base")

        sent = merged(
            stream("/camera_info", [EPOCH - 10**9], info),
            stream(topic, stamps(100, 0, 6) if topic == "/tf" else [EPOCH - 10**9], link),
            plain("/ground_truth", stamps(100, 0, 6), in_base, "base"),
            stream("/estimate", FRAMES, listed, 0.05),
        )
        found = evaluate(write_mcap(tmp_path / "a.mcap", sent), camera_info="/camera_info").overall
        return found["missed"], found["skipped"]["out_of_view"]

    return absences


SEEN = seen_by(pinhole)
UNSEEN = len(FRAMES) - len(SEEN)


@pytest.mark.parametrize(
    ("fields", "cameras"),
    [
        ({}, [pinhole]),
        ({"d": [-0.3, 0, 0, 0, 0], "distortion_model": "plumb_bob"}, [pinhole, barrel]),
        ({"d": [0, 0, 0, 0], "distortion_model": "equidistant"}, [pinhole, fisheye]),
        ({"p": P.ravel(), "r": TURN.ravel()}, [pinhole, lambda x: x @ (K @ TURN.T).T]),
        ({"p": np.column_stack([K, [-114, 0, 0]]).ravel()}, [lambda x: x @ K.T + [-114, 0, 0]]),
    ],
    ids=["pinhole", "barrel", "fisheye", "R", "stereo"],
)
def test_the_image_reaches_as_far_as_the_calibration_says(absences, fields, cameras):
    seen = seen_by(*cameras)
    assert (len(seen) > len(SEEN)) == bool(fields)
    assert absences(FRAMES[:20], fields) == (len(seen) - 20, len(FRAMES) - len(seen))


def test_a_camera_that_moves_is_checked_where_it_stood(absences):
    def wrist(stamp):
        return transform(rotvec=(seconds(stamp), 0, 0))

    assert absences(SEEN, mount=wrist, topic="/tf") == (0, UNSEEN)


def test_a_frame_that_is_not_optical_is_found_out_through_tf(absences):
    assert absences(SEEN, mount=lambda t: transform(rotvec=(np.pi / 2, 0, 0))) == (UNSEEN, 0)


def test_a_crop_that_the_estimator_sees_beyond_proves_nothing(absences):
    assert absences(SEEN, {"roi": {"width": 400, "height": 480}}) == (UNSEEN, 0)


def test_nor_does_an_unknown_lens(absences):
    assert absences(SEEN, {"d": [0.5, 0.1], "distortion_model": "double_sphere"}) == (UNSEEN, 0)


def test_nor_a_camera_without_estimates(absences):
    assert absences([]) == (len(FRAMES), 0)
