"""A camera that looks away, from a bag and over DDS."""

import numpy as np
import pytest

from rig import messages as m
from rig.geometry import EPOCH, SECOND, blob, place, project, seconds, seven, stamps, transform
from rig.messages import merged, plain, stream
from rig.results import Counts

FRAMES = stamps(20, 0, 6)


def orbit(stamp):
    """The object circles the camera once, as it seems to when a wrist turns."""
    return transform(rotvec=(0, seconds(stamp) / 6 * 2 * np.pi, 0)) @ transform((0, 0, 0.8))


def is_in_view(stamp):
    pixels, ahead = project(orbit(stamp), blob()), place(orbit(stamp), blob())[:, 2] > 0
    return bool((ahead & (pixels >= 0).all(axis=1) & (pixels <= (640, 480)).all(axis=1)).any())


SEEN = [stamp for stamp in FRAMES if is_in_view(stamp)]
UNSEEN = len(FRAMES) - len(SEEN)
SIDEWAYS = transform(rotvec=(0, np.pi / 2, 0))  # x ahead, as in a camera's body frame


def camera(topic, frame):
    return stream(
        topic, [EPOCH - 3 * SECOND // 2, *stamps(10, -1, 6)], lambda t: m.camera_info(t, frame)
    )


def seen_in(topic, frame, times=SEEN, turn=np.eye(4)):  # noqa: B008
    return plain(topic, times, lambda t: seven(turn @ orbit(t)), frame, 0.05)


@pytest.fixture(scope="class")
def results(either):
    def listed(stamp):
        found = [("mug", 1, seven(orbit(stamp)))] * is_in_view(stamp)
        return m.detections(stamp, found, "optical")

    def truth(topic, frame, turn=np.eye(4)):  # noqa: B008
        return plain(topic, stamps(100, 0, 6), lambda t: seven(turn @ orbit(t)), frame)

    sent = merged(
        *(camera(f"/{frame}/camera_info", frame) for frame in ("optical", "twin", "body")),
        camera("/aligned/camera_info", "twin"),
        *(truth("/ground_truth", "optical"), truth("/twin_truth", "twin")),
        truth("/body_truth", "body", SIDEWAYS),
        seen_in("/estimate", "optical"),
        seen_in("/failing", "optical", SEEN[:3] + SEEN[8:]),
        seen_in("/tracking", "optical", FRAMES),
        seen_in("/twin", "twin"),
        seen_in("/body", "body", turn=SIDEWAYS),
        stream("/lists", FRAMES, listed, 0.05),
    )
    objects = {
        "silent": {},
        "lists": {"estimate": "/lists:mug"},
        "failing": {"estimate": "/failing"},
        "tracking": {"estimate": "/tracking"},
        "off": {"camera_info": ""},
        "twin": {"estimate": "/twin", "ground_truth": "/twin_truth"},
        "body": {"estimate": "/body", "ground_truth": "/body_truth"},
    }
    return either(sent, objects=list(objects), **objects)


class TestACameraThatLooksAway:
    @pytest.mark.parametrize("name", ["silent", "lists"])
    def test_a_perfect_estimator_misses_nothing(self, results, name):
        assert results.counts_of(name) == Counts(scored=len(SEEN), correct=len(SEEN), missed=0)

    @pytest.mark.parametrize("name", ["silent", "lists"])
    def test_frames_without_any_point_in_the_image_are_out_of_view(self, results, name):
        assert results.objects[name]["skipped"]["out_of_view"] == UNSEEN

    def test_they_are_no_loss_of_coverage(self, results):
        assert results.objects["silent"]["coverage"] == 1

    def test_a_frame_in_view_is_still_missed(self, results):
        assert results.counts_of("failing").missed == 5

    def test_an_estimate_that_is_given_out_of_view_is_scored(self, results):
        assert results.counts_of("tracking").scored == len(FRAMES)

    @pytest.mark.parametrize("name", ["off", "twin", "body"])
    def test_without_one_camera_to_trust_they_are_missed(self, results, name):
        assert results.counts_of(name).missed == UNSEEN

    def test_two_topics_with_the_frame_are_named(self, results):
        assert "/aligned/camera_info" in results.notices["camera", "twin"]

    def test_a_frame_that_is_not_optical_is_named(self, results):
        assert "optical" in results.notices["camera", "body"]
