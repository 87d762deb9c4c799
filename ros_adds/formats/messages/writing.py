"""Messages of ROS's own types as bytes, without ROS."""

from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype

from ros_adds.formats.messages.structure import known_types
from ros_adds.formats.topics import Fields


def built(type_name: str, fields: Fields) -> Any:
    """Fields that are not given are zero. A list holds messages that are built already."""
    store, values = known_types(), {}
    detail: Any
    for name, (kind, detail) in store.fielddefs[type_name][1]:
        if kind == Nodetype.BASE:
            values[name] = fields.get(name, "" if detail[0] == "string" else 0)
        elif kind == Nodetype.NAME:
            values[name] = built(detail, fields.get(name, {}))
        else:
            is_of_messages = detail[0][0] == Nodetype.NAME
            values[name] = fields.get(name, [] if is_of_messages else np.zeros(0, detail[0][1][0]))
    return store.types[type_name](**values)


def serialised(type_name: str, fields: Fields) -> bytes:
    return bytes(known_types().serialize_cdr(built(type_name, fields), type_name))
