"""Writes result folders: frames.csv, summary.json and drawing.json."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ros_adds.errors import InputError
from ros_adds.evaluation.rows import JUDGED, Row
from ros_adds.formats.results.summary import Json
from ros_adds.metrics.table import METRICS

FRAMES, SUMMARY, DRAWING, REPORT = "frames.csv", "summary.json", "drawing.json", "report.html"
Draw = Callable[[dict[str, Path], Path], None]  # from labelled result folders to a page
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")


def as_text(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula; an apostrophe keeps it text."""
    return f"'{name}" if name.startswith(_FORMULA_STARTS) else name


class Columns:
    """The columns of frames.csv for a choice of metrics, and each row's cells."""

    def __init__(self, metrics: Sequence[str], identity: Sequence[str] = ()) -> None:
        self._further = [METRICS[metric].column for metric in metrics if metric != "adds"]
        self.names = [
            *(identity or ("stamp_ns", "segment", "object")),
            *("status", "correct", "adds_m", "translation_m", "rotation_deg", "latency_s"),
            *self._further,
        ]

    def cells(self, row: Row, identity: Sequence[int] = ()) -> list[Any]:
        """None stands for a value that does not exist."""
        error = row.errors.get
        return [
            *(identity or (row.stamp, row.segment, as_text(row.name))),
            row.status.value,
            int(row.correct) if row.status in JUDGED else None,
            *(error("adds_m"), error("translation_m"), error("rotation_deg"), row.latency),
            *map(error, self._further),
        ]


def csv_bytes(rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def write_json(path: Path, content: Json, indent: int | None = None) -> None:
    """Whole or not at all."""
    write_whole(path, json.dumps(content, indent=indent) + "\n")


def write_whole(path: Path, text: str) -> None:
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_text(text, encoding="utf-8")
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


class ResultFolder(ExitStack):
    """Written in a scratch folder, whose files replace earlier results only in `finish`."""

    def __init__(self, folder: Path, columns: Columns) -> None:
        super().__init__()
        summary = folder / SUMMARY
        if summary.is_file() and b'"live": true' in summary.read_bytes():
            raise InputError(
                f"{folder} holds a recording of the node, which cannot be made again. Choose "
                "another --out."
            )
        self._folder = folder
        if not folder.exists():
            folder.mkdir(parents=True)
            self.callback(self._remove_if_empty)
        self._scratch = Path(self.enter_context(TemporaryDirectory(prefix=".partial-", dir=folder)))
        self._frames = self.enter_context((self._scratch / FRAMES).open("wb"))
        self.add([columns.names])

    def add(self, rows: Iterable[Sequence[Any]]) -> None:
        self._frames.write(csv_bytes(rows))

    def finish(self, summary: Json, drawings: Json, draw: Draw) -> None:
        self._frames.close()
        write_json(self._scratch / SUMMARY, summary, indent=1)
        write_json(self._scratch / DRAWING, drawings)
        draw({self._folder.resolve().name: self._scratch}, self._scratch / REPORT)
        for name in (FRAMES, DRAWING, REPORT, SUMMARY):
            (self._scratch / name).replace(self._folder / name)

    def _remove_if_empty(self) -> None:
        if not any(self._folder.iterdir()):
            self._folder.rmdir()
