"""Writes an MCAP file, whole or not at all."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from mcap.writer import Writer

from ros_adds.errors import InputError
from ros_adds.formats.messages.writing import definition_of
from ros_adds.formats.results.ownership import SCRATCH

_LIBRARY = "ros_adds"

Outgoing = tuple[int, str, str, bytes]  # record time, topic, type and content


def write_mcap(out: Path, messages: Iterable[Outgoing]) -> int:
    """Gives the number of messages. It replaces only a file that ros-adds wrote."""
    _check_replaceable(out)
    out.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=SCRATCH, dir=out.parent) as scratch:
        with (partial := Path(scratch, out.name)).open("wb") as file:
            count = _write(Writer(file), messages)
        partial.replace(out)
    return count


def _check_replaceable(out: Path) -> None:
    if out.exists():
        with out.open("rb") as file:
            if _LIBRARY.encode() not in file.read(37):  # its header record
                raise InputError(
                    f"{out} was not written by ros-adds, and would be replaced. Choose "
                    "another --out."
                )


def _write(writer: Writer, messages: Iterable[Outgoing]) -> int:
    writer.start("ros2", _LIBRARY)
    channels: dict[str, int] = {}
    count = 0
    for time, topic, kind, data in messages:
        if topic not in channels:
            schema = writer.register_schema(kind, "ros2msg", definition_of(kind).encode())
            channels[topic] = writer.register_channel(topic, "cdr", schema)
        writer.add_message(channels[topic], time, data, time)
        count += 1
    writer.finish()  # type: ignore[no-untyped-call]
    return count
