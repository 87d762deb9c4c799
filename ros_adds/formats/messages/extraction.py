"""Writes a function that takes the wanted values straight from a message's bytes.

It is 3 to 5 times as fast as rosbags, which builds a message object, and it also takes `Alike` in
place of the bytes. Its text holds only numbers and names of our own, never what a definition says.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import count
from struct import Struct, calcsize, unpack_from
from typing import Any, NamedTuple

from ros_adds import limits
from ros_adds.errors import InputError
from ros_adds.formats.messages.alike import Alike, Number
from ros_adds.formats.messages.structure import CODES, SEQUENCE, SINGLE, Field, Structure

Path = tuple[str, ...]  # of field names


class Group(NamedTuple):
    """Values that are wanted as one tuple."""

    members: Sequence["Wanted"]


class Each(NamedTuple):
    """A list of messages, wanted as a list of tuples. The members' paths start at an entry."""

    path: Path
    members: Sequence["Wanted"]


Wanted = Path | Group | Each | None  # None stands for a field that the type lacks, and gives None


def extractor(
    structure: Structure, wanted: Sequence[Wanted], build: Callable[..., Any], *, is_ros1: bool
) -> Callable[[bytes], Any]:
    """The function gives `build` of the wanted values."""
    writer = _Writer(is_ros1)
    values = writer.walk(structure, wanted, may_stop=True)
    start = "order, at = 1, 0" if is_ros1 else "order, at = data[1], 4"
    lines = [
        start,
        "is_many = type(data) is Alike",
        *writer.lines,
        f"return build({', '.join(values)})",
    ]
    names = {"build": build, "text": _text, "check": _check, "unpack": unpack_from, **writer.names}
    exec("\n ".join(["def read(data):", *lines]), names)
    read: Callable[[bytes], Any] = names["read"]
    return read


@lru_cache(maxsize=1024)
def _text(raw: bytes) -> str:
    """tf2 ignores a leading slash, which ROS 1 frames often have."""
    return raw.decode(errors="replace").lstrip("/")[: limits.NAME_LENGTH]


def _check(length: int, data: bytes, is_wanted: bool) -> None:
    if length > len(data):
        raise ValueError("a list is longer than the message")
    if is_wanted:
        raise InputError(
            f"a message holds {length:,} poses; the limit is {limits.POSES_IN_MESSAGE:,}. "
            "Publish only the objects of interest."
        )


def _leaves(wanted: Sequence[Wanted]) -> dict[Path, Each | None]:
    leaves: dict[Path, Each | None] = {}
    for each in wanted:
        if isinstance(each, Group):
            leaves |= _leaves(each.members)
        elif isinstance(each, Each):
            leaves[each.path] = each
        elif each is not None:
            leaves[each] = None
    return leaves


class _Writer:
    """Neighbouring numbers are read in one call. CDR aligns each from the message's fifth byte."""

    def __init__(self, is_ros1: bool) -> None:
        self.lines: list[str] = []
        self.names: dict[str, Any] = {"Alike": Alike}
        self._is_ros1, self._indent, self._numbers = is_ros1, "", count()
        self._codes, self._targets = "", dict[str, Number]()  # what is yet to be read
        self._modulus, self._phase = 8, 0  # what is known of the position

    def walk(self, structure: Structure, wanted: Sequence[Wanted], *, may_stop: bool) -> list[str]:
        """Gives an expression for each wanted value."""
        leaves, found = _leaves(wanted), dict[Path, str]()

        def visit(inner: Structure, path: Path) -> None:
            if not inner.fields and not self._is_ros1:
                self._number("B", keep=False)
            for field in inner.fields:
                own = (*path, field.name)
                if may_stop and len(found) == len(leaves):
                    return
                if isinstance(field.type, Structure) and field.length == SINGLE:
                    visit(field.type, own)
                elif (
                    value := self._field(field, own in leaves, leaves.get(own))
                ) and own in leaves:
                    found[own] = value

        def expression(each: Wanted) -> str:
            if isinstance(each, Group):
                return f"({', '.join(map(expression, each.members))},)"
            return "None" if each is None else found[each.path if isinstance(each, Each) else each]

        visit(structure, ())
        self._flush(is_last=may_stop)
        return list(map(expression, wanted))

    def _field(self, field: Field, keep: bool, each: Each | None) -> str:
        kind, length = field.type, field.length
        if kind == "wstring":
            raise InputError("its type has a wstring, which each middleware writes differently.")
        if length == SINGLE and kind == "string":
            return self._string(keep)
        if length == SINGLE:
            return self._number(CODES[str(kind)], keep, is_time=field.name in ("sec", "nanosec"))
        if isinstance(kind, str) and kind in CODES:
            return self._numbers_in(CODES[kind], length, keep)
        size, entries = self._length(length), self._name()
        self._write(f"if {size} > {limits.POSES_IN_MESSAGE}: check({size}, data, {keep})")
        if keep:
            self._write(f"{entries} = []")
        self._write(f"for _ in range({size}):")
        self._indent, self._modulus, self._phase = self._indent + " ", 1, 0
        if isinstance(kind, Structure):
            entry = f"({', '.join(self.walk(kind, each.members if each else (), may_stop=False))},)"
        else:
            entry = self._string(keep)
        self._write(f"{entries}.append({entry})" if keep else "if at > len(data): raise EOFError")
        self._indent, self._modulus, self._phase = self._indent[:-1], 1, 0
        return entries

    def _number(self, code: str, keep: bool, *, is_time: bool = False) -> str:
        size, name = calcsize(f"<{code}"), self._name() if keep else ""
        self._align(size)
        if keep:
            self._targets[name] = Number(calcsize(f"<{self._codes}"), code, is_time)
        self._codes += code if keep else f"{size}x"
        self._phase += size
        return name

    def _numbers_in(self, code: str, length: int, keep: bool) -> str:
        item = calcsize(f"<{code}")
        size, name = self._length(length), self._name()
        if not self._is_ros1 and item > 1:
            self._write(f"if {size}: at += (4 - at) % {item}")
        if keep and code == "B":
            self._write(f"{name} = memoryview(data)[at : at + {size}]")
        elif keep:
            self._write(f"{name} = unpack('><'[order] + str({size}) + '{code}', data, at)")
        self._write(f"at += {size} * {item}")
        self._modulus, self._phase = 1, 0
        return name

    def _string(self, keep: bool) -> str:
        size, name = self._length(SEQUENCE), self._name()
        if keep:
            end = f"at + ({size} if {size} < 999 else 999)" + ("" if self._is_ros1 else " - 1")
            self._write(f"{name} = text(data[at : {end}])")
        self._write(f"at += {size}")
        self._modulus, self._phase = 1, 0
        return name

    def _length(self, length: int) -> str:
        size = self._number("I", keep=True) if length == SEQUENCE else str(length)
        self._flush()
        return size

    def _align(self, size: int) -> None:
        if self._is_ros1:
            return
        if size > self._modulus:
            self._flush()
            self._write(f"at += (4 - at) % {size}")
            self._modulus, self._phase = size, 0
        elif padding := -self._phase % size:
            self._codes += f"{padding}x"
            self._phase += padding

    def _flush(self, *, is_last: bool = False) -> None:
        if self._targets:
            name = self._name()
            numbers = list(self._targets.values())
            self.names[name] = (
                [Struct(order + self._codes).unpack_from for order in "><"],
                [partial(Alike.unpack, order=order, numbers=numbers) for order in "><"],
            )
            self._write(f"{', '.join(self._targets)}, = {name}[is_many][order](data, at)")
        if self._codes and not is_last:
            self._write(f"at += {calcsize('<' + self._codes)}")
        self._codes, self._targets = "", {}

    def _name(self) -> str:
        return f"v{next(self._numbers)}"

    def _write(self, line: str) -> None:
        self.lines.append(self._indent + line)
