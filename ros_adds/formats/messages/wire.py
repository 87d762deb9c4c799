"""Reads the busiest message types straight from their CDR bytes.

Building a message object costs ten to thirty times as much, live and from a bag. A test holds these
to the same results as `messages`.
"""

from collections.abc import Callable
from functools import lru_cache
from struct import Struct

from ros_adds import limits
from ros_adds.errors import InputError
from ros_adds.formats.messages.readers import clean_name
from ros_adds.geometry.pose import SECOND
from ros_adds.streams.messages import CLOCK, LINKS, POSES, Message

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
    return POSES, stamp, [("", frame, stamp, pose, 0.0)]


def _tf_message(data: bytes) -> Message:
    order = data[1]
    (count,) = _LENGTH[order](data, 4)
    if count > limits.POSES_IN_MESSAGE:
        raise InputError(
            f"a message holds {count:,} transforms; the limit is {limits.POSES_IN_MESSAGE:,}."
        )
    sightings, at = [], 8
    for _ in range(count):
        seconds, nanoseconds, length = _HEADER[order](data, at)
        parent = _name(data[at + 12 : at + 11 + min(length, 300)])
        at = at + length + 15 & ~3
        (length,) = _LENGTH[order](data, at)
        child = _name(data[at + 4 : at + 3 + min(length, 300)])
        at = 4 + (at + length + 7 & ~7)
        stamp = seconds * SECOND + nanoseconds
        sightings.append((child, parent, stamp, _POSE[order](data, at), 0.0))
        at += 56
    return LINKS, sightings[0][2] if sightings else 0, sightings


def _clock(data: bytes) -> Message:
    seconds, nanoseconds = _TIME[data[1]](data, 4)
    return CLOCK, seconds * SECOND + nanoseconds, None


CLOCK_TYPE = "rosgraph_msgs/msg/Clock"
FROM_BYTES: dict[str, Callable[[bytes], Message]] = {
    "geometry_msgs/msg/PoseStamped": _pose_stamped,
    "tf2_msgs/msg/TFMessage": _tf_message,
    CLOCK_TYPE: _clock,
}
