"""The SQLite container of ROS 2 bags. The user's file is never written to."""

import os
import shutil
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from struct import unpack_from
from tempfile import TemporaryDirectory

from ros_adds.formats.bags.storage import Channel, DamageError, Record, Records, absolute, gathered

MAGIC = b"SQLite format 3\0"


class SqliteFile:
    def __init__(self, path: Path) -> None:
        self.start: int | None = None
        self.end: int | None = None
        self.promised: Counter[str] = Counter()
        with path.open("rb") as file:
            page, pages = unpack_from(">H10xI", file.read(100), 16)
        page, size = 65536 if page == 1 else page, path.stat().st_size
        log = Path(f"{path}-wal")
        has_log = log.is_file() and log.stat().st_size > 0
        self._cut = bool(size % page) or (size < page * pages and not has_log)
        self._scratch = TemporaryDirectory()
        options = "immutable=1"
        if has_log or size % page:
            # A crash leaves the newest messages in the log, and SQLite pads half a page with zeros.
            path, options = Path(shutil.copyfile(path, Path(self._scratch.name, "bag.db3"))), ""
            os.truncate(path, size - size % page)
            if has_log:
                shutil.copyfile(log, f"{path}-wal")
        self._database = sqlite3.connect(f"{path.absolute().as_uri()}?{options}", uri=True)
        # Without this SQLite refuses a file that is shorter than its header says.
        self._database.execute("PRAGMA writable_schema = ON")
        self.by_number: dict[int, Channel] = {}

    def channels(self) -> Iterator[Channel]:
        query = self._database.execute
        definitions = {}
        if query("SELECT 1 FROM sqlite_master WHERE name = 'message_definitions'").fetchone():
            definitions = dict(
                query("SELECT topic_type, encoded_message_definition FROM message_definitions")
            )
        for number, topic, name, encoding in query(
            "SELECT id, name, type, serialization_format FROM topics"
        ):
            channel = Channel(absolute(topic), name, encoding, definitions.get(name, ""))
            self.by_number[number] = channel
            yield channel

    def records(self, topics: Collection[str]) -> Iterator[Records]:
        return gathered(self._rows(topics))

    def _rows(self, topics: Collection[str]) -> Iterator[Record]:
        query = self._database.execute
        numbers = [number for number, each in self.by_number.items() if each.topic in topics]
        first = query("SELECT timestamp FROM messages ORDER BY id LIMIT 1").fetchone()
        self.start = int(first[0]) if first else None
        yield from query(
            "SELECT topic_id, CAST(timestamp AS INTEGER), CAST(data AS BLOB) FROM messages "
            f"WHERE topic_id IN ({', '.join('?' * len(numbers))}) ORDER BY id",
            numbers,
        )
        if self._cut:
            raise DamageError("it is cut off")
        last = query("SELECT timestamp FROM messages ORDER BY id DESC LIMIT 1").fetchone()
        self.end = int(last[0]) if last else None

    def close(self) -> None:
        self._database.close()
        self._scratch.cleanup()
