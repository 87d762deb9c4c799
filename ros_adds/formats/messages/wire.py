"""Reads the busiest message types straight from their CDR bytes.

Building a message object costs ten to thirty times as much, live and from a bag. A test holds these
to the same results as `readers`.
"""

from collections.abc import Callable
from functools import lru_cache
from struct import Struct

from ros_adds.formats.messages.checks import check_pose_count, clean_name
from ros_adds.geometry.pose import SECOND
from ros_adds.streams.messages import Clock, Detection, Message, Poses

# By the second byte of the encapsulation. Fields are aligned from the fifth byte on.
_HEADER = [Struct(order + "iII").unpack_from for order in "><"]
_TIME = [Struct(order + "iI").unpack_from for order in "><"]
_LENGTH = [Struct(order + "I").unpack_from for order in "><"]
_POSE = [Struct(order + "7d").unpack_from for order in "><"]


@lru_cache(maxsize=1024)
def _name(raw: bytes) -> str:
    return clean_name(raw.decode(errors="replace"))


def _pose_stamped(data: bytes) -> Message:
    order = data[1]
    seconds, nanoseconds, length = _HEADER[order](data, 4)
    stamp = seconds * SECOND + nanoseconds
    pose = _POSE[order](data, 4 + (length + 19 & ~7))
    frame = _name(data[16 : 15 + length if length < 300 else 300])
    return Poses(stamp, [Detection("", frame, stamp, pose)])


def _tf_message(data: bytes) -> Message:
    order = data[1]
    (count,) = _LENGTH[order](data, 4)
    check_pose_count(count)
    detections, at = [], 8
    for _ in range(count):
        seconds, nanoseconds, length = _HEADER[order](data, at)
        parent = _name(data[at + 12 : at + 11 + min(length, 300)])
        at = at + length + 15 & ~3
        (length,) = _LENGTH[order](data, at)
        child = _name(data[at + 4 : at + 3 + min(length, 300)])
        at = 4 + (at + length + 7 & ~7)
        stamp = seconds * SECOND + nanoseconds
        detections.append(Detection(child, parent, stamp, _POSE[order](data, at)))
        at += 56
    return Poses(detections[0].stamp if detections else 0, detections, are_transforms=True)


def _clock(data: bytes) -> Message:
    seconds, nanoseconds = _TIME[data[1]](data, 4)
    return Clock(seconds * SECOND + nanoseconds)


FROM_BYTES: dict[str, Callable[[bytes], Message]] = {
    "geometry_msgs/msg/PoseStamped": _pose_stamped,
    "tf2_msgs/msg/TFMessage": _tf_message,
    "rosgraph_msgs/msg/Clock": _clock,
}
