"""Rows of numbers in a text file, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path

from ros_adds.errors import InputError

_LONGEST_LINE = 100_000
_DECIMAL_COMMA = re.compile(r"[-+]?\d+(,\d+)?([eE][-+]?\d+)?|nan", re.IGNORECASE)
_COMMENT = re.compile(r'[\s"]*(#(?![A-Z/0]+[!?][,;\t]|N/A)|%|//)')  # but #DIV/0! is a bad cell


def lines_of(path: Path) -> Iterator[tuple[int, str]]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), ""), 1):
            if "\0" in line:
                raise InputError(f"{path} is not UTF-8 text. Save it as that.")
            yield number, line


def cells_of(line: str) -> list[str]:
    """By whichever separator the line has, with decimal commas as points; none for a comment."""
    if _COMMENT.match(line):
        return []
    line = re.sub(r"\s#\s.*", "", line).replace("−", "-").strip()
    cells = line.split()
    separator = next((mark for mark in ";\t|" if mark in line), None)
    if "," in line and not (
        separator or (len(cells) > 2 and all(map(_DECIMAL_COMMA.fullmatch, cells)))
    ):
        separator = ","
    if separator:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    cells = [re.sub(r"(?<=\d),(?=\d)", ".", cell.strip().strip("\"',")) for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return [cell for cell in cells if cell or separator != "\t"]


class Table:
    """Iterates over rows that hold at least `columns` numbers, as text.

    Comments, empty rows and titles are passed over. `header` is the last line above the first row
    that names each of its columns. With one, further columns may hold text; those get no name.
    """

    def __init__(self, path: Path, columns: int, expected: str) -> None:
        self.header: list[str] | None = None
        self.cut_off = False
        self.line_number = 0
        self._path, self._columns, self._expected = path, columns, expected
        self._numeric: list[bool] = []  # for each column

    def __iter__(self) -> Iterator[list[str]]:
        above: list[str] = []
        for number, line in lines_of(self._path):
            cells = line.split()
            if not cells or list(map(is_number, cells)) != self._numeric:
                cells = [part for cell in cells_of(line) for part in _numbers_in(cell) or [cell]]
                self.line_number = number
                if not self._numeric and self._is_title(cells, above):
                    above = [*above[-20:], line]
                    continue
                if not cells or line in above or not self._accepts(cells, line, above):
                    continue
            yield cells
        if not self._numeric:
            raise InputError(f"{self._path} holds no rows of {self._expected}.")

    def error(self, what: str) -> InputError:
        return InputError(
            f"{self._path}, line {self.line_number}: expected {self._expected}, but {what}."
        )

    def _is_title(self, cells: list[str], above: list[str]) -> bool:
        numbers = sum(map(is_number, cells))
        is_under_header = _header(above, len(cells)) is not None
        return numbers == 0 or (not is_under_header and (numbers < 3 or len(cells) - numbers > 1))

    def _accepts(self, cells: list[str], line: str, above: list[str]) -> bool:
        numeric = list(map(is_number, cells))
        if not self._numeric:
            names = _header(above, len(cells))
            if sum(numeric) >= self._columns and (names or all(numeric)):
                self._numeric = numeric
                self.header = names and [n * kept for n, kept in zip(names, numeric, strict=True)]
        wanted = [place for place, is_wanted in enumerate(self._numeric) if is_wanted]
        fits = len(cells) == len(self._numeric) or not all(self._numeric)
        if wanted and fits and all(numeric[place : place + 1] == [True] for place in wanted):
            return True
        self.cut_off = bool(wanted) and not line.endswith("\n") and len(cells) <= len(self._numeric)
        if not self.cut_off or not numeric[0]:
            raise self.error(f"found {line.strip()!r:.120}")
        return False


def is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True


def _numbers_in(cell: str) -> list[str]:
    """Where a line mixes separators, a cell holds several numbers."""
    parts = cell.split()
    return parts if all(map(is_number, parts)) else []


def _header(lines: list[str], width: int) -> list[str] | None:
    for line in reversed(lines):
        # A header may stand in a comment, and `x [mm]` is one name.
        names = cells_of(re.sub(r" +(?=[\[(])", "", line.lower().strip().lstrip("#%/ ")))
        if len(names) == width > 2 and not any(map(is_number, names)):
            return names
    return None


def split_unit(name: str) -> tuple[str, str]:
    """`x [mm]`, `x (mm)` and `x_mm` all give ("x", "mm")."""
    match = re.fullmatch(r"(.+?)[ _]*(?:[\[(](.*)[\])]|[ _](mm|cm|m|ns|us|ms|s))", name[:200])
    return (match[1], match[2] or match[3] or "") if match else (name[:200], "")
