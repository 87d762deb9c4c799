"""The frames.csv of a running node, from which a row can be taken back."""

import os
from bisect import bisect
from collections import OrderedDict
from io import FileIO
from itertools import accumulate, takewhile
from pathlib import Path

from ros_adds.evaluation.rows import Outcome, Row, Status, Withdrawal
from ros_adds.formats.results.columns import Columns, csv_bytes

_PLACES_KEPT = 10_000


class FramesFile:
    """It never replaces a file, and after an error it ends with a whole row."""

    def __init__(self, path: Path, columns: Columns) -> None:
        self._file, self._columns = FileIO(path, "x+"), columns
        self._header = csv_bytes([columns.names])  # until it is written
        self._unwritten: list[Row] = []
        self._withdrawn: set[Row] = set()
        # Where the latest rows without an estimate stand: first byte, and length.
        self._places: OrderedDict[Row, tuple[int, int]] = OrderedDict()

    def add(self, outcome: Outcome) -> None:
        if isinstance(outcome, Withdrawal):
            self._withdrawn.add(outcome.row)
        else:
            self._unwritten.append(outcome)

    def flush(self) -> None:
        withdrawn, self._withdrawn = self._withdrawn, set()
        rows, self._unwritten = [row for row in self._unwritten if row not in withdrawn], []
        if places := sorted(self._places.pop(row) for row in withdrawn if row in self._places):
            self._cut_out(places)
        header, self._header = self._header, b""
        if not (header or rows):
            return
        position = self._file.tell() + len(header)
        self._write(header + csv_bytes([*map(self._columns.cells, rows)]))
        if any(row.status != Status.SCORED for row in rows):
            self._note_places(rows, position)

    def close(self) -> None:
        self._file.close()

    def _write(self, data: bytes) -> None:
        size = self._file.tell()
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError:
            os.ftruncate(self._file.fileno(), size)  # leave no half row behind
            raise

    def _note_places(self, rows: list[Row], position: int) -> None:
        for row in rows:
            length = len(csv_bytes([self._columns.cells(row)]))
            if row.status != Status.SCORED:
                self._places[row] = position, length
            position += length
        while len(self._places) > _PLACES_KEPT:
            self._places.popitem(last=False)

    def _cut_out(self, places: list[tuple[int, int]]) -> None:
        """So that the file agrees with the totals, its end is written again without these rows."""
        start = self._file.seek(places[0][0])
        tail = bytearray(self._file.readall())
        for first, length in reversed(places):
            del tail[first - start : first - start + length]
        self._file.seek(start)
        self._write(bytes(tail))
        self._file.truncate()
        firsts = [first for first, _ in places]
        cut = [0, *accumulate(length for _, length in places)]
        later = takewhile(lambda entry: entry[1][0] > start, reversed(self._places.items()))
        for row, (first, length) in list(later):
            self._places[row] = first - cut[bisect(firsts, first)], length
