"""Many messages, quickly."""

import io
import random
import struct

import numpy as np
from PIL import Image

from rig.geometry import SECOND, seconds, stamps
from rig.messages import Sent, camera_info, header, image, merged, stream
from ros_adds.geometry.pose import IDENTITY, compose, normalised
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


def camera(duration):
    """10 Hz of CameraInfo, of JPEG pictures and of depth images, all of 640x480 pixels."""
    noise = np.random.default_rng(0).integers(0, 256, (60, 80, 3), np.uint8)
    Image.fromarray(noise).resize((640, 480)).save(file := io.BytesIO(), "JPEG", quality=30)
    picture = {"format": "jpeg", "data": np.frombuffer(file.getvalue(), np.uint8)}
    wall, times = np.full((480, 640), 2000, np.uint16), stamps(10, 0, duration)
    return (
        stream("/cam/camera_info", times, camera_info),
        stream(
            "/cam/image_raw/compressed",
            times,
            lambda t: (
                "sensor_msgs/msg/CompressedImage",
                {"header": header(t, "world"), **picture},
            ),
        ),
        stream("/cam/depth", times, lambda t: image(t, wall, "16UC1")),
    )


def transforms(stamp, children):
    """Each child's name has 4 to 7 letters."""
    head = struct.pack("<iII8s", *divmod(stamp, SECOND), 6, b"world")
    data = b"\0\1\0\0" + struct.pack("<I", len(children))
    for child in children:
        data += head + struct.pack("<I8s", len(child) + 1, child.encode())[: 5 + len(child)]
        data += bytes((4 - len(data)) % 8) + struct.pack("<7d", *IDENTITY)
    return Sent(stamp, "/tf", "tf2_msgs/msg/TFMessage", data)
