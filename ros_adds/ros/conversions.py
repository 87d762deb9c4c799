"""Small pieces of outgoing messages."""

from collections.abc import Iterable
from typing import Any

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import Pose as PoseMessage
from geometry_msgs.msg import PoseStamped

from ros_adds.formats.topics import time_fields
from ros_adds.geometry.pose import Pose


def stamp_message(stamp: int) -> Any:
    return Time(**time_fields(stamp))


def pose_message(pose: Pose) -> Any:
    message = PoseMessage()
    position, rotation = message.position, message.orientation
    position.x, position.y, position.z, rotation.x, rotation.y, rotation.z, rotation.w = pose
    return message


def pose_stamped(stamp: int, frame: str, pose: Pose) -> Any:
    message = PoseStamped(pose=pose_message(pose))
    message.header.frame_id, message.header.stamp = frame, stamp_message(stamp)
    return message


def status(level: bytes, name: str, text: str, values: Iterable[tuple[str, Any]] = ()) -> Any:
    pairs = [KeyValue(key=key, value="" if value is None else str(value)) for key, value in values]
    return DiagnosticStatus(level=level, name=name, message=text, hardware_id="none", values=pairs)


def status_array(stamp: int, statuses: list[Any]) -> Any:
    array = DiagnosticArray(status=statuses)
    array.header.stamp = stamp_message(stamp)
    return array
