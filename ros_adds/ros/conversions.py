"""Outgoing messages as rclpy's objects."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any

from builtin_interfaces.msg import Time
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import PoseStamped

from ros_adds.formats.topics import Fields, stamped, time_fields
from ros_adds.geometry.pose import Pose


def empty_message(type_name: str) -> Any:
    module, _, name = type_name.replace("/", ".").rpartition(".")
    return getattr(import_module(module), name)()


def filled(message: Any, fields: Fields) -> Any:
    for name, value in fields.items():
        if isinstance(value, dict):
            filled(getattr(message, name), value)
        else:
            setattr(message, name, value)
    return message


def built(type_name: str, fields: Fields) -> Any:
    return filled(empty_message(type_name), fields)


def stamp_message(stamp: int) -> Any:
    return Time(**time_fields(stamp))


def pose_stamped(stamp: int, frame: str, pose: Pose) -> Any:
    return filled(PoseStamped(), stamped(stamp, frame, pose))


def status(level: bytes, name: str, text: str, values: Iterable[tuple[str, Any]] = ()) -> Any:
    pairs = [KeyValue(key=key, value="" if value is None else str(value)) for key, value in values]
    return DiagnosticStatus(level=level, name=name, message=text, hardware_id="none", values=pairs)


def status_array(stamp: int, statuses: list[Any]) -> Any:
    array = DiagnosticArray(status=statuses)
    array.header.stamp = stamp_message(stamp)
    return array
