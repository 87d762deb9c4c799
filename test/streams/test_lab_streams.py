"""What real trackers, arms and simulators send, each case live and from a bag."""

import numpy as np
import pytest

from rig import messages as m
from rig.geometry import (
    EPOCH,
    SECOND,
    motion,
    pose_at,
    seconds,
    seven,
    stamps,
    transform,
)
from rig.messages import NAN, OTHER, ZEROS, merged, plain, stream
from rig.results import Counts

TRUTH_TIMES, ESTIMATE_TIMES = stamps(50, 0, 3), stamps(20, 0, 3)


@pytest.fixture(scope="class")
def faulty_tracker(either):
    """Five bodies are hidden for the middle second of three; a sixth comes jumbled and twice."""
    frozen = pose_at(EPOCH + 49 * SECOND // 50)
    hidden_as = {
        "nan": (*OTHER[:6], NAN),
        "zeros": ZEROS,
        "defaults": (0,) * 6 + (1,),
        "frozen": frozen,
    }

    def bodies(stamp):
        is_hidden = 1 <= seconds(stamp) < 2
        real = np.multiply(pose_at(stamp), [1, 1, 1, *[(-1) ** (stamp // 20_000_000)] * 4])
        poses = {name: pose if is_hidden else real for name, pose in hidden_as.items()}
        return m.rigid_bodies(stamp, poses if is_hidden else {**poses, "absent": real})

    names = [*hidden_as, "absent"]
    swapped = [TRUTH_TIMES[k ^ 1] for k in range(len(TRUTH_TIMES))]
    jumbled = [
        sent._replace(arrival=t)
        for sent, t in zip(stream("/jumbled", swapped), TRUTH_TIMES, strict=True)
    ]
    estimates = [stream(f"/{name}", ESTIMATE_TIMES, latency=0.1) for name in [*names, "steady"]]
    objects = {name: {"estimate": f"/{name}", "ground_truth": f"/bodies:{name}"} for name in names}
    objects["steady"] = {"estimate": "/steady", "ground_truth": "/jumbled"}
    sent = merged(stream("/bodies", TRUTH_TIMES, bodies), jumbled, jumbled, *estimates)
    return either(sent, objects=list(objects), **objects)


HIDDEN_AS = ["nan", "zeros", "defaults", "frozen", "absent"]


class TestFaultsOfATracker:
    @pytest.mark.parametrize("fault", HIDDEN_AS)
    def test_a_hidden_body_is_not_charged_to_the_estimator(self, faulty_tracker, fault):
        assert faulty_tracker.counts_of(fault) == Counts(scored=40, correct=40, missed=0)

    @pytest.mark.parametrize("fault", HIDDEN_AS)
    def test_a_hidden_body_is_a_gap_in_ground_truth(self, faulty_tracker, fault):
        assert faulty_tracker.objects[fault]["skipped"]["no_ground_truth"] == 20

    def test_jumbled_and_repeated_samples_lose_no_frame(self, faulty_tracker):
        assert faulty_tracker.counts_of("steady") == Counts(scored=60, correct=60, missed=0)

    def test_no_fault_adds_to_the_error(self, faulty_tracker):
        assert faulty_tracker.overall["adds_m"]["max"] < 1e-4


def joints(stamp):
    axes = np.eye(3)[[2, 1, 1, 0, 1, 0]]
    return [
        transform((0.02, 0, 0.12), axis * 0.5 * np.sin(1.1 * seconds(stamp) + k))
        for k, axis in enumerate(axes)
    ]


@pytest.fixture(scope="class")
def wrist_camera(either):
    base, mount = transform((0.1, 0.2, 0), (0, 0, 1)), transform((0, 0.05, 0.02), (0.3, 0, 0))

    def arm(stamp):
        return m.tf(
            *(m.link(stamp, f"j{k}", f"j{k + 1}", seven(j)) for k, j in enumerate(joints(stamp)))
        )

    def wrist(stamp):
        return np.linalg.multi_dot([base, *joints(stamp)])

    def seen(stamp):
        return seven(np.linalg.inv(wrist(stamp) @ mount) @ motion(seconds(stamp)))

    between = [stamp + 7_000_000 for stamp in stamps(20, 0, 2.9)]
    sent = merged(
        stream(
            "/tf_static",
            [EPOCH - SECOND // 2],
            lambda _: m.tf(m.link(0, "world", "j0", seven(base))),
        ),
        stream("/tf", stamps(1, 0, 4), lambda t: m.tf(m.link(t, "j6", "camera", seven(mount)))),
        stream("/tf", TRUTH_TIMES, arm),
        stream("/tf", TRUTH_TIMES, lambda t: m.tf(m.link(t, "world", "mug", pose_at(t)))),
        stream("/tf", between, lambda t: m.tf(m.link(t, "camera", "tag", seen(t))), 0.1),
        plain("/estimate", between, seen, "camera", 0.1),
        plain("/wrist", TRUTH_TIMES, lambda t: seven(wrist(t))),
    )
    return either(
        sent,
        objects=["by_tf", "tag", "tracked"],
        ground_truth="/tf:mug",
        tag={"estimate": "/tf:tag"},
        tracked={"camera_pose": "/wrist", "camera_offset": seven(mount)},
    )


class TestAWristCameraOnAMovingArm:
    @pytest.mark.parametrize("way", ["by_tf", "tag", "tracked"])
    def test_every_frame_is_correct(self, wrist_camera, way):
        assert wrist_camera.counts_of(way) == Counts(scored=58, correct=58, missed=0)

    def test_the_overall_counts_are_the_sum(self, wrist_camera):
        assert wrist_camera.counts == Counts(scored=174, correct=174, missed=0)

    def test_the_arm_is_interpolated_to_half_a_millimetre(self, wrist_camera):
        assert wrist_camera.overall["adds_m"]["max"] < 0.0005

    def test_it_raises_no_notice(self, wrist_camera):
        assert not wrist_camera.notices


@pytest.fixture(scope="class")
def simulator(either):
    def resting(_):
        return m.tf(m.link(0, "", "", OTHER), m.link(0, "", "", pose_at(EPOCH)))

    estimates = stream(
        "/estimate", ESTIMATE_TIMES[4:-4], lambda _: m.pose_stamped(0, pose_at(EPOCH))
    )
    sent = merged(stream("/poses", TRUTH_TIMES, resting), estimates)
    return either(
        sent, ground_truth="/poses:1", ground_truth_frame="world", max_gap=1, expected_rate=0
    )


class TestASimulatorWithoutStampsOrNames:
    def test_all_but_the_first_frame_are_scored(self, simulator):
        """The first zero is taken as a real stamp."""
        assert simulator.counts == Counts(scored=51, correct=51, missed=0)

    def test_the_zero_stamps_and_the_still_object_are_noted(self, simulator):
        assert {code for code, _ in simulator.notices} == {"zero_stamps", "fixture"}
