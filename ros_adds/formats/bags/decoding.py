"""Turns a channel's serialised messages into the evaluator's records."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ros_adds.errors import InputError
from ros_adds.formats.bags.storage import Channel
from ros_adds.formats.messages.readers import reader_for
from ros_adds.formats.messages.wire import FROM_BYTES
from ros_adds.streams.messages import Message

if TYPE_CHECKING:
    from rosbags.typesys.store import Typestore

_DEFINITIONS = Path(__file__).parents[1] / "messages" / "definitions"


@cache
def decoder(channel: Channel) -> Callable[[bytes], Message]:
    if channel.encoding == "cdr" and channel.type_name in FROM_BYTES:
        return FROM_BYTES[channel.type_name]
    reader, name = reader_for(channel.type_name), channel.type_name
    store = _own_types(name, channel.definition) if channel.definition else known_types()
    if reader is None or name not in store.types or channel.encoding not in ("cdr", "ros1"):
        raise InputError(
            f"the bag does not define {name} ({channel.encoding}). Rewrite it with "
            "`ros2 bag convert` on a machine that has that package."
        )
    parse = store.deserialize_ros1 if channel.encoding == "ros1" else store.deserialize_cdr
    return lambda data: reader.read(parse(data, name))


@cache
def known_types() -> "Typestore":
    """For SQLite bags up to Humble, which carry no definitions."""
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store, types = get_typestore(Stores.ROS2_HUMBLE), {}
    for path in _DEFINITIONS.glob("*/msg/*.msg"):
        types.update(get_types_from_msg(path.read_text(), f"{path.parts[-3]}/msg/{path.stem}"))
    store.register(types)
    return store


def _own_types(name: str, definition: str) -> "Typestore":
    from rosbags.typesys import Stores, get_types_from_idl, get_types_from_msg, get_typestore

    store, types = get_typestore(Stores.EMPTY), {}
    for idl in re.split(r"={80}\nIDL: .*\n", definition)[1:]:
        types.update(get_types_from_idl(idl))
    store.register(types or get_types_from_msg(definition, name))
    return store
