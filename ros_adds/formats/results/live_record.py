"""Keeps the node's results on disk as it runs. A failure to write never stops the monitoring."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.evaluation.notices import Level, Notice
from ros_adds.evaluation.rows import Outcome
from ros_adds.formats.files import write_json
from ros_adds.formats.results.columns import Columns
from ros_adds.formats.results.frames_file import FramesFile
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
        self._evaluator = evaluator
        self._file: FramesFile | None = None
        with self._writing():
            for number in count(2):
                self.folder.mkdir(parents=True, exist_ok=True)
                with suppress(FileExistsError):
                    if not any((self.folder / name).exists() for name in (SUMMARY, DRAWING)):
                        self._file = FramesFile(self.folder / FRAMES, columns)
                        break
                self.folder = folder / f"run_{number}"
        self.save([], with_drawing=False)

    def add(self, outcome: Outcome) -> None:
        if self._file is not None:
            self._file.add(outcome)

    def flush(self) -> None:
        if self._file is not None:
            with self._writing():
                self._file.flush()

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
