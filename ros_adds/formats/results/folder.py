"""Writes result folders: frames.csv, summary.json, drawing.json and report.html."""

import filecmp
import os
import shutil
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ros_adds.errors import InputError
from ros_adds.formats.files import write_json
from ros_adds.formats.results.columns import Columns, csv_bytes
from ros_adds.formats.results.frames import FrameTable
from ros_adds.formats.results.frames_file import write_rows
from ros_adds.formats.results.ownership import (
    DRAWING,
    FRAMES,
    REPORT,
    SCRATCH,
    SUMMARY,
    check_folder,
)
from ros_adds.formats.results.schema import Drawing, Summary

Draw = Callable[[str, Path, FrameTable, Path], None]  # a label, its folder and rows, and the page


class PageError(InputError):
    """The scores are saved, and only their page is missing."""

    def __init__(self, text: str, summary: Summary) -> None:
        super().__init__(text)
        self.summary = summary


class ResultFolder(ExitStack):
    """Written in a scratch folder, whose files replace earlier results only in `finish`."""

    def __init__(self, folder: Path, columns: Columns) -> None:
        super().__init__()
        check_folder(folder)
        self._folder, self.table = folder, FrameTable(columns.names)
        with ExitStack() as opened:
            if not folder.exists():
                opened.callback(self._remove_if_empty)
            folder.mkdir(parents=True, exist_ok=True)
            with _locked(folder):
                _clear_leftovers(folder)
                self._scratch = Path(opened.enter_context(self._make_scratch()))
                opened.enter_context(_locked(self._scratch))
            self._frames = opened.enter_context((self._scratch / FRAMES).open("wb"))
            self._frames.write(csv_bytes([columns.names]))
            self.push(opened.pop_all())

    def finish(self, summary: Summary, drawings: dict[str, Drawing], draw: Draw) -> None:
        write_json(self._scratch / SUMMARY, summary, indent=1)
        write_json(self._scratch / DRAWING, drawings)
        failure: Exception | None = None
        self.table.numbers()  # joins its parts, before two threads read them
        with self._frames, ThreadPoolExecutor(1) as pool:
            written = pool.submit(write_rows, self.table, self._frames)
            try:
                draw(self._folder.resolve().name, self._scratch, self.table, self._scratch / REPORT)
            except (InputError, OSError) as error:
                failure = error
            written.result()
        self._replace_results()
        if failure:
            raise PageError(
                f"{failure} The scores are in {self._folder}; `ros-adds report` makes their page.",
                summary,
            ) from failure

    def _make_scratch(self) -> "TemporaryDirectory[str]":
        try:
            return TemporaryDirectory(prefix=SCRATCH, dir=self._folder)
        except FileNotFoundError:  # another run made the folder, failed, and took it away again
            self._folder.mkdir(exist_ok=True)
            return TemporaryDirectory(prefix=SCRATCH, dir=self._folder)

    def _replace_results(self) -> None:
        with _locked(self._folder):
            check_folder(self._folder)
            _, *changed = filecmp.cmpfiles(self._scratch, self._folder, [SUMMARY], shallow=False)
            if any(changed):  # then the page that is there shows other results
                (self._folder / REPORT).unlink(missing_ok=True)
            for name in (FRAMES, DRAWING, REPORT, SUMMARY):
                if (self._scratch / name).exists():
                    (self._scratch / name).replace(self._folder / name)

    def _remove_if_empty(self) -> None:
        with suppress(OSError):
            self._folder.rmdir()


def _clear_leftovers(folder: Path) -> None:
    """Of runs that were killed. One that still runs holds its scratch folder's lock."""
    for scratch in folder.glob(f"{SCRATCH}*/"):
        with _locked(scratch, waits=False) as is_free:
            if is_free and (scratch / FRAMES).exists():
                shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _locked(folder: Path, *, waits: bool = True) -> Iterator[bool]:
    """So that two runs never leave a mixture of their files. False if it got no lock."""
    is_locked = False
    with ExitStack() as held:
        with suppress(ImportError, OSError):
            import fcntl

            held.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if waits else fcntl.LOCK_NB))
            is_locked = True
        yield is_locked
