"""`evaluate` and `load_results`, for scripts and notebooks."""

import html
import math
import os
import shutil
import weakref
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ros_adds.errors import InputError
from ros_adds.formats.results.frames import FrameTable
from ros_adds.formats.results.ownership import REPORT
from ros_adds.formats.results.reading import Run
from ros_adds.formats.results.schema import Summary
from ros_adds.formats.settings_files import (
    flattened,
    read_own_settings,
)
from ros_adds.report import write_report
from ros_adds.settings.config import Config, layered
from ros_adds.workflows import evaluate as workflow

PathLike = str | os.PathLike[str]


class Results:
    """A result folder. `summary` is as summary.json, and `frames` has the columns of frames.csv."""

    def __init__(self, folder: Path, table: FrameTable | None = None) -> None:
        self.folder = folder.absolute()
        self._run = Run(folder.name, folder, table)
        self.summary: Summary = self._run.summary

    @cached_property
    def frames(self) -> dict[str, NDArray[Any]]:
        return {name: values.copy() for name, values in self._run.table.columns().items()}

    def __repr__(self) -> str:
        recall = self.summary["overall"]["recall"]
        return f"<Results of {', '.join(self.summary['objects'])}: recall {recall}>"

    def _repr_html_(self) -> str:
        with TemporaryDirectory() as scratch:
            page = Path(scratch, REPORT)
            write_report(self.folder.name, self.folder, self._run.table, page)
            escaped = html.escape(page.read_text(encoding="utf-8"))
        return (
            f'<iframe sandbox srcdoc="{escaped}" style="width:100%;height:800px;border:0"></iframe>'
        )


def load_results(folder: PathLike) -> Results:
    return Results(Path(folder))


def evaluate(
    *bags: PathLike | Iterable[PathLike],
    config: PathLike | Iterable[PathLike] = (),
    out: PathLike | None = None,
    start: float = -math.inf,
    end: float = math.inf,
    jobs: int | None = None,
    **settings: Any,
) -> Results:
    """As `ros-adds eval`. An object's own settings go in a dict under its name."""
    if start >= end:
        raise InputError("end must lie after start.")
    plain = {key: _plain(value) for key, value in flattened(settings, "")}
    given = Config(layered(*map(read_own_settings, _paths(config)), plain))
    paths = [path for each in bags for path in _paths(each)]
    if out is not None:
        done = workflow.evaluate(paths, given, Path(out), (start, end), jobs, lambda *_: None)
        return Results(Path(out), done.table)
    scratch = mkdtemp(prefix="ros_adds-")
    try:
        folder = Path(scratch, "results")
        done = workflow.evaluate(
            paths, given, folder, (start, end), jobs, lambda *_: None, with_page=False
        )
        results = Results(folder, done.table)
    except BaseException:
        shutil.rmtree(scratch)
        raise
    weakref.finalize(results, shutil.rmtree, scratch, ignore_errors=True)
    return results


def _paths(given: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(each) for each in ([given] if isinstance(given, str | os.PathLike) else given)]


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else value
