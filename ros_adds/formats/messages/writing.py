"""Messages of ROS's own types as bytes, without ROS, and many at once."""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from ros_adds.formats.messages.structure import (
    CODES,
    SINGLE,
    Structure,
    from_definition,
    known_types,
)
from ros_adds.formats.topics import Fields

_LITTLE_ENDIAN_CDR = b"\0\1\0\0"


@cache
def definition_of(type_name: str) -> str:
    return known_types().generate_msgdef(type_name, ros_version=2)[0]


def serialised(type_name: str, fields: Fields, count: int) -> list[bytes]:
    """Each number is one for all `count` messages, or an array. What is not given is zero."""
    common, columns = bytearray(), []
    for code, value in _values(from_definition(type_name, definition_of(type_name)), fields):
        if code == "s":
            common += value
            continue
        kind = np.dtype(f"<{code}")
        common += bytes(-len(common) % kind.itemsize)
        if isinstance(value, np.ndarray):
            columns.append((len(_LITTLE_ENDIAN_CDR) + len(common), kind, value))
        common += np.array(0 if isinstance(value, np.ndarray) else value, kind).tobytes()
    size = len(message := _LITTLE_ENDIAN_CDR + common)
    messages = bytearray(message) * count
    for offset, kind, value in columns if count else ():
        np.ndarray(count, kind, messages, offset, size)[:] = value
    return list(np.frombuffer(messages, f"V{size}").tolist())


def _values(structure: Structure, fields: Fields) -> Iterator[tuple[str, Any]]:
    """In the order of the message, each with its code of `struct`. No array has a fixed length."""
    for name, kind, length in structure.fields:
        given = [fields.get(name)] if length == SINGLE else fields.get(name, [])
        if length != SINGLE:
            yield "I", len(given)
        for each in given:
            if isinstance(kind, Structure):
                yield from _values(kind, each or {})
            elif kind == "string":
                yield "I", len(text := (each or "").encode() + b"\0")
                yield "s", text
            else:
                yield CODES[kind], 0 if each is None else each
