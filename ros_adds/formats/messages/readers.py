"""What a message type carries, and the function that reads it from bytes: live and from bags."""

from collections.abc import Callable, Collection
from functools import lru_cache
from typing import NamedTuple

from ros_adds.errors import InputError
from ros_adds.formats.messages import structure as structures
from ros_adds.formats.messages.layout import layouts
from ros_adds.formats.messages.poses import pose_reader
from ros_adds.formats.messages.special_types import (
    NOT_OBJECTS,
    OTHER_DATA,
    label_reader,
    picture_reader,
    special_poses,
)
from ros_adds.streams.messages import POSE_KINDS, Kind, Message


class Reader(NamedTuple):
    kind: Kind
    read: Callable[[bytes], Message]


class MessageType(NamedTuple):
    name: str
    definition: str = ""  # without one, an installed package or ros_adds itself may know the type
    encoding: str = "cdr"


def carries(message_type: MessageType, kinds: Collection[Kind] = POSE_KINDS) -> bool:
    """False also for a type that is not defined."""
    if Kind.PICTURE in kinds:
        return message_type.name.endswith(("/Image", "/CompressedImage"))
    if other := OTHER_DATA.get(message_type.name.rpartition("/")[2]):
        return other[0] in kinds
    if POSE_KINDS.isdisjoint(kinds) and Kind.LABEL not in kinds:
        return False
    found = _reader_or_fault(message_type)
    return isinstance(found, Reader) and found.kind in kinds


def reader_for(message_type: MessageType, *, as_picture: bool = False) -> Reader:
    """An Image is read as depth, unless `as_picture`."""
    found = _reader_or_fault(message_type, as_picture)
    if isinstance(found, Reader):
        return found
    raise InputError(found or f"{message_type.name} holds no pose.")


def fault_of(message_type: MessageType) -> str | None:
    """Why it cannot be told what the type carries."""
    found = _reader_or_fault(message_type)
    return found if isinstance(found, str) else None


@lru_cache(maxsize=4096)
def _reader_or_fault(message_type: MessageType, as_picture: bool = False) -> Reader | str | None:
    name, definition, encoding = message_type
    if encoding not in ("cdr", "ros1"):
        return f"{name} is encoded as {encoding!r:.30}, and only cdr and ros1 are read."
    try:
        structure = (
            structures.from_definition(name, definition)
            if definition
            else structures.from_known(name)
        )
        if as_picture:
            return Reader(Kind.PICTURE, picture_reader(structure, encoding == "ros1"))
        return _reader(structure, encoding == "ros1")
    except InputError as error:
        return str(error)
    except Exception:  # a definition may lack a part, or be broken in any way
        return (
            f"the bag does not define {name}. Source the workspace that has that package, or "
            "rewrite the bag there with `ros2 bag convert`."
        )


def _reader(structure: structures.Structure, is_ros1: bool) -> Reader | None:
    if other := OTHER_DATA.get(structure.name.rpartition("/")[2]):
        return Reader(other[0], other[1](structure, is_ros1))
    if make := special_poses(structure):
        return Reader(Kind.POSES, make(structure, is_ros1))
    if read_label := label_reader(structure, is_ros1):
        return Reader(Kind.LABEL, read_label)
    if structure.name.startswith(NOT_OBJECTS) or not (found := layouts(structure)):
        return None
    kind = Kind.TRANSFORMS if all(each.is_transform for each in found) else Kind.POSES
    read = pose_reader(structure, found, is_ros1=is_ros1)
    return Reader(kind, read)
