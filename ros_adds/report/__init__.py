"""report.html: one self-contained page for one or several result folders."""

import json
import subprocess
import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path

import ros_adds
from ros_adds.errors import InputError


class ReportWriter(AbstractContextManager["ReportWriter"]):
    """Draws in a second process, which loads matplotlib while this one is still scoring."""

    def __init__(self, *, in_background: bool) -> None:
        self._helper = self._start() if in_background else None

    def write(self, runs: Mapping[str, Path], page: Path) -> None:
        self._helper = self._helper or self._start()
        job = [{label: str(path.absolute()) for label, path in runs.items()}, str(page.absolute())]
        _, errors = self._helper.communicate(json.dumps(job))
        if self._helper.returncode:
            cause = errors.strip().rpartition("\n")[2]
            raise InputError(f"The report could not be written: {cause.rstrip('.')}.")

    def __exit__(self, *_: object) -> None:
        if self._helper is not None and self._helper.returncode is None:
            self._helper.kill()
            self._helper.communicate()

    @staticmethod
    def _start() -> "subprocess.Popen[str]":
        return subprocess.Popen(
            [sys.executable, "-m", __name__],
            cwd=Path(ros_adds.__file__).parents[1],  # -m imports from the working folder first
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
