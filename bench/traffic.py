"""Many messages, quickly."""

import random
import struct

from rig.geometry import SECOND, seconds, stamps
from rig.messages import Sent, merged
from ros_adds.geometry.pose import compose, normalised
from ros_adds.ros.demo.scenario import true_pose

POSE = "geometry_msgs/msg/PoseStamped"
_NOISE = random.Random(0)


def pose_bytes(stamp, pose, frame="world"):
    """For a frame name of 4 to 11 letters."""
    return b"\0\1\0\0" + struct.pack(
        "<iII12s7d", *divmod(stamp, SECOND), len(frame) + 1, frame.encode(), *pose
    )


def truth_at(stamp):
    return true_pose(seconds(stamp))


def estimate_at(stamp):
    """About 3 mm and 2° off."""
    error = [_NOISE.gauss(0, spread) for spread in (0.002,) * 3 + (0.01,) * 3]
    return compose(truth_at(stamp), normalised((*error, 1.0)))


def pair(duration, mocap=240, suffix="", start=0):
    """A mocap, and a 30 Hz estimator that is 152 ms late."""
    end = start + duration
    truths = (
        Sent(t, f"/ground_truth{suffix}", POSE, pose_bytes(t, truth_at(t)))
        for t in stamps(mocap, start, end)
    )
    late = (
        Sent(t + 152_000_000, f"/estimate{suffix}", POSE, pose_bytes(t, estimate_at(t)))
        for t in stamps(30, start, end)
    )
    return merged(truths, late)
