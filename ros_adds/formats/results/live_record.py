"""Keeps the node's results on disk as it runs. A failure to write never stops the monitoring."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from io import BytesIO, FileIO
from itertools import count
from pathlib import Path

from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.evaluation.notices import Level, Notice
from ros_adds.evaluation.rows import Row
from ros_adds.formats.files import write_json
from ros_adds.formats.results.columns import Columns, csv_bytes
from ros_adds.formats.results.frames import FrameTable
from ros_adds.formats.results.frames_file import write_rows
from ros_adds.formats.results.ownership import DRAWING, FRAMES, SUMMARY
from ros_adds.formats.results.summary import drawings, summarise

_UNFINISHED = (
    "The recording was not closed: the node is still running, was killed or could not write."
)


class LiveRecord:
    """Uses `folder` if it holds no results, and else the first free `run_N` inside it."""

    def __init__(self, folder: Path, evaluator: Evaluator, columns: Columns) -> None:
        self.folder = folder
        self.failure: Notice | None = None
        self._evaluator, self._columns = evaluator, columns
        self._file: FileIO | None = None
        with self._writing():
            for number in count(2):
                self.folder.mkdir(parents=True, exist_ok=True)
                with suppress(FileExistsError):
                    if not any((self.folder / name).exists() for name in (SUMMARY, DRAWING)):
                        self._file = FileIO(self.folder / FRAMES, "x")
                        break
                self.folder = folder / f"run_{number}"
        self._append(csv_bytes([columns.names]))
        self.save([], with_drawing=False)

    def add(self, rows: Sequence[Row]) -> None:
        if rows:
            table = FrameTable(self._columns.names)
            table.add(self._columns.cells(rows))
            write_rows(table, lines := BytesIO())
            self._append(lines.getvalue())

    def save(self, notices: list[Notice], *, with_drawing: bool, last: bool = False) -> None:
        if self._file is None:
            return
        with self._writing():
            summary = summarise(self._evaluator, [] if last else [_UNFINISHED], notices)
            write_json(self.folder / SUMMARY, {**summary, "live": True}, indent=1)
            if with_drawing:
                write_json(self.folder / DRAWING, drawings(self._evaluator))
        if last:
            self._close()

    def _append(self, data: bytes) -> None:
        if (file := self._file) is None:
            return
        with self._writing():
            size = file.tell()
            try:
                while data:
                    data = data[file.write(data) :]
            except OSError:
                os.ftruncate(file.fileno(), size)  # leave no half row behind
                raise

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            text = (
                f"Recording to {self.folder} has stopped: {error.strerror}. Monitoring goes on. "
                "Mend that, then call ~/reset to record again."
            )
            self.failure = Notice("recording_failed", Level.WARNING, "record", text)
            self._close()

    def _close(self) -> None:
        if self._file is not None:
            with suppress(OSError):
                self._file.close()
        self._file = None
