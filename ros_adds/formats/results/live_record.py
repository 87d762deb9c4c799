"""Keeps the node's results on disk as it runs. A failure to write never stops the monitoring."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from itertools import count
from pathlib import Path
from typing import Any

from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.evaluation.notices import Level, Notice
from ros_adds.evaluation.rows import Row
from ros_adds.formats.results.folder import DRAWING, FRAMES, SUMMARY, Columns, csv_bytes, write_json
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
        self._unwritten: list[list[Any]] = [columns.names]
        self._file: FileIO | None = None
        with self._writing():
            for number in count(2):
                self.folder.mkdir(parents=True, exist_ok=True)
                with suppress(FileExistsError):
                    if not (self.folder / SUMMARY).exists():
                        self._file = FileIO(self.folder / FRAMES, "x")
                        break
                self.folder = folder / f"run_{number}"
        self.save([], with_drawing=False)

    def add(self, row: Row) -> None:
        if self._file is not None:
            self._unwritten.append(self._columns.cells(row))

    def flush(self) -> None:
        if self._file is None or not self._unwritten:
            return
        data, self._unwritten = csv_bytes(self._unwritten), []
        with self._writing():
            size = self._file.tell()
            try:
                while data:
                    data = data[self._file.write(data) :]
            except OSError:
                os.ftruncate(self._file.fileno(), size)  # leave no half row behind
                raise

    def save(self, notices: list[Notice], *, with_drawing: bool, last: bool = False) -> None:
        self.flush()
        if self._file is None:
            return
        with self._writing():
            summary = summarise(self._evaluator, [] if last else [_UNFINISHED], notices)
            write_json(self.folder / SUMMARY, {**summary, "live": True}, indent=1)
            if with_drawing:
                write_json(self.folder / DRAWING, drawings(self._evaluator))
        if last:
            self._close()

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
