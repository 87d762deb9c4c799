"""A message type's fields, from a definition in a bag or from an installed package."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ros_adds import limits
from ros_adds.errors import InputError, load_library

if TYPE_CHECKING:
    from rosbags.typesys.store import Typestore

SINGLE, SEQUENCE = -1, -2
# The codes of `struct`, by the names in .msg files, in IDL and in rclpy.
CODES = {
    **dict.fromkeys(["bool", "boolean", "byte", "octet", "char", "uint8"], "B"),
    "int8": "b",
    "int16": "h",
    "uint16": "H",
    "int32": "i",
    "uint32": "I",
    "int64": "q",
    "uint64": "Q",
    "float32": "f",
    "float": "f",
    "float64": "d",
    "double": "d",
}
_ROS1_NAMES = {
    "Header": "std_msgs/Header",
    "time": "builtin_interfaces/Time",
    "duration": "builtin_interfaces/Time",
}
_TIME = [("sec", "int32", SINGLE), ("nanosec", "uint32", SINGLE)]
_FIELD = re.compile(r"^[ \t]*([\w/]+)(?:<=\d+)?(\[(?:<=)?\d*\])?[ \t]+(\w+)\b(?![ \t]*=)", re.M)
_DEFINITIONS = Path(__file__).parent / "definitions"

_Fields = list[tuple[str, str, int]]  # name, type and length


class Field(NamedTuple):
    name: str  # in lower case
    type: "Structure | str"
    length: int  # of an array, or SINGLE or SEQUENCE


class Structure(NamedTuple):
    name: str  # package/Type
    fields: tuple[Field, ...]
    size: int  # how many fields it has at all depths

    def field(self, pattern: str) -> Field | None:
        return next((each for each in self.fields if re.fullmatch(pattern, each.name)), None)


def from_definition(name: str, text: str) -> Structure:
    """The concatenated .msg or IDL files that a bag keeps for a type."""
    if idls := re.split(r"={80}\r?\nIDL: .*\n", text)[1:]:
        typesys = load_library("rosbags.typesys")
        parsed: dict[str, Any] = {}
        for idl in idls:
            parsed.update(typesys.get_types_from_idl(re.sub(r"(?m)^\s*#.*", "", idl)))
        return _from_rosbags(name, parsed)
    first, *others = re.split(r"={80}\r?\nMSG: *(\S+)", text)
    texts = dict(zip(map(_short, [name, *others[::2]]), [first, *others[1::2]], strict=True))
    return _resolved(name, lambda each: list(_msg_fields(each, texts[each])))


def from_package(name: str) -> Structure:
    return _resolved(name, _rclpy_fields)


def from_known(name: str) -> Structure:
    """For SQLite bags up to Humble, which carry no definitions."""
    try:
        return from_package(name)
    except (ImportError, AttributeError):
        return _from_rosbags(name.replace("mocap_msgs/", "mocap4r2_msgs/"), known_types().fielddefs)


def message_class(name: str) -> Any:
    package, *_, kind = name.split("/")
    return getattr(import_module(f"{package}.msg"), kind)


@cache
def known_types() -> "Typestore":
    typesys = load_library("rosbags.typesys")
    store: Typestore = typesys.get_typestore(typesys.Stores.ROS2_HUMBLE)
    types = {}
    for path in _DEFINITIONS.glob("*/msg/*.msg"):
        name = f"{path.parts[-3]}/msg/{path.stem}"
        types.update(typesys.get_types_from_msg(path.read_text(), name))
    store.register(types)
    return store


def _short(name: str) -> str:
    return name.replace("/msg/", "/")


def _is_basic(kind: str) -> bool:
    return kind in CODES or kind in ("string", "wstring")


def _resolved(name: str, fields_of: Callable[[str], _Fields]) -> Structure:
    @cache
    def resolve(kind: str, depth: int) -> Structure:
        if depth > limits.MESSAGE_NESTING:
            raise InputError(f"{name} nests deeper than {limits.MESSAGE_NESTING} levels.")
        listed = _TIME if kind == "builtin_interfaces/Time" else fields_of(kind)
        fields = tuple(
            Field(own.lower(), inner if _is_basic(inner) else resolve(inner, depth + 1), length)
            for own, inner, length in listed
        )
        size = sum(1 if isinstance(each.type, str) else 1 + each.type.size for each in fields)
        if size > limits.MESSAGE_FIELDS:
            raise InputError(f"{name} has over {limits.MESSAGE_FIELDS:,} fields.")
        return Structure(kind, fields, size)

    return resolve(_short(name), 0)


def _msg_fields(owner: str, text: str) -> Iterator[tuple[str, str, int]]:
    for written, brackets, name in _FIELD.findall(text):
        kind = _short(_ROS1_NAMES.get(written, written))
        if "/" not in kind and not _is_basic(kind):
            kind = f"{owner.partition('/')[0]}/{kind}"
        length = brackets[1:-1]
        yield name, kind, int(length) if length.isdecimal() else SEQUENCE if brackets else SINGLE


def _rclpy_fields(owner: str) -> _Fields:
    fields = []
    for name, written in message_class(owner).get_fields_and_field_types().items():
        kind = re.split(r"[<>,\[]", written.removeprefix("sequence<"))[0]
        length = SEQUENCE if written.startswith("sequence<") else SINGLE
        if written.endswith("]"):
            length = int(written[:-1].rpartition("[")[2])
        fields.append((name, kind, length))
    return fields


def _from_rosbags(name: str, definitions: Mapping[str, Any]) -> Structure:
    from rosbags.interfaces import Nodetype

    def described(node: Any, detail: Any) -> tuple[str, int]:
        if node in (Nodetype.BASE, Nodetype.NAME):
            return _short(detail) if node == Nodetype.NAME else detail[0], SINGLE
        return described(*detail[0])[0], detail[1] if node == Nodetype.ARRAY else SEQUENCE

    def fields_of(kind: str) -> _Fields:
        listed = definitions[kind.replace("/", "/msg/")][1]
        return [(own, *described(*about)) for own, about in listed]

    return _resolved(name, fields_of)
