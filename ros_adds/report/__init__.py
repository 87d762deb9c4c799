"""report.html: one self-contained page for one or several result folders."""

import pickle
import subprocess
import sys
from contextlib import AbstractContextManager, suppress
from pathlib import Path

import ros_adds
from ros_adds.errors import InputError
from ros_adds.formats.results.frames import FrameTable


class ReportWriter(AbstractContextManager["ReportWriter"]):
    """Draws in a second process, which loads matplotlib while this one is still scoring."""

    def __init__(self, *, in_background: bool) -> None:
        self._helper = self._start() if in_background else None

    def write(self, label: str, folder: Path, table: FrameTable, page: Path) -> None:
        self._helper = self._helper or self._start()
        assert self._helper.stdin is not None
        with suppress(BrokenPipeError):  # it has failed, and says why
            job = label, folder.absolute(), table, page.absolute()
            pickle.dump(job, self._helper.stdin, protocol=5)  # which copies no array
        _, errors = self._helper.communicate()
        if self._helper.returncode:
            cause = errors.decode(errors="replace").strip().rpartition("\n")[2]
            raise InputError(f"The report could not be written: {cause.rstrip('.')}.")

    def __exit__(self, *_: object) -> None:
        if self._helper is not None and self._helper.returncode is None:
            self._helper.kill()
            self._helper.communicate()

    @staticmethod
    def _start() -> "subprocess.Popen[bytes]":
        return subprocess.Popen(
            [sys.executable, "-m", __name__],
            cwd=Path(ros_adds.__file__).parents[1],  # -m imports from the working folder first
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
