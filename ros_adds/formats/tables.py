"""Rows of numbers in a text file, as people and spreadsheets save them."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

from ros_adds.errors import InputError

_LONGEST_LINE = 1_000_000
_ROWS_SAMPLED = 100
_UNITS = {
    "m": "met(?:er|re)s?",
    "cm": "centimet(?:er|re)s?",
    "mm": "millimet(?:er|re)s?",
    "in": "inch(?:es)?",
    "s": "sec(?:ond)?s?",
    "ms": "millis(?:ec(?:ond)?s?)?|msecs?",
    "us": "µs|micros(?:ec(?:ond)?s?)?|usecs?",
    "ns": "nanos(?:ec(?:ond)?s?)?|nsecs?",
    "deg": "degrees?|°",
    "rad": "radians?",
}
_ANY_UNIT = "|".join([*_UNITS, *_UNITS.values()])
_DECIMAL_COMMA = re.compile(r"[-+]?\d+(,\d+)?([eE][-+]?\d+)?|nan", re.IGNORECASE)
_COMMENT = re.compile(r'[\s"]*(#(?![A-Z/0]+[!?][,;\t]|N/A)|%|//)')  # but #DIV/0! is a bad cell


def lines_of(path: Path) -> Iterator[tuple[int, str]]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(iter(lambda: file.readline(_LONGEST_LINE), ""), 1):
            if "\0" in line:
                raise InputError(f"{path} is not UTF-8 text. Save it as that.")
            yield number, line.replace("\xa0", " ")


def cells_of(line: str, *, with_blanks: bool = False) -> list[str]:
    """By whichever separator the line has, with decimal commas as points; none for a comment.

    Unless `with_blanks`, tabs in a row count as one, and blank cells at the end are left out.
    """
    if _COMMENT.match(line):
        return []
    line = re.sub(r"\s#\s.*", "", line).replace("−", "-").strip(" \r\n" if with_blanks else None)
    cells = line.split()
    separator = next((mark for mark in ";\t|" if mark in line), None)
    if "," in line and not (
        separator or (len(cells) > 2 and all(map(_DECIMAL_COMMA.fullmatch, cells)))
    ):
        separator = ","
    if separator:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    cells = [with_point(cell.strip().strip("\"',")) for cell in cells]
    if with_blanks:
        return cells
    while cells and not cells[-1]:
        cells.pop()
    return [cell for cell in cells if cell or separator != "\t"]


def with_point(cell: str) -> str:
    return re.sub(r"(?<=\d),(?=\d)", ".", cell) if "," in cell else cell


class Table:
    """Rows as text, all of one width. Comments, empty rows and titles are passed over.

    `header` is the last line above the first row that names each of its columns, in lower case.
    `first` holds the first rows, by which a reader may tell what the columns are.
    """

    def __init__(self, path: Path, expected: str) -> None:
        self.header: list[str] | None = None
        self.titles: list[str] = []  # the lines above the first row
        self.cut_off = False
        self.line_number = self.width = 0
        self.path, self._expected = path, expected
        self._lines = self._fitted_lines()
        self._first = list(islice(self._lines, _ROWS_SAMPLED))
        self.first = [cells for _, _, cells in self._first if cells]
        if not self.first:
            raise InputError(f"{path} holds no rows of {expected}.")
        self.line_number = self._first[0][0]

    def rows(self, numeric: Sequence[int], optional: Sequence[int] = ()) -> Iterator[list[str]]:
        """The `numeric` columns hold numbers. So do the `optional` ones, unless all are blank."""
        both = [*numeric, *optional]
        for number, line, cells in chain(self._first, self._lines):
            self.line_number = number
            if cells and _are_numbers(cells, both if any(cells[k] for k in optional) else numeric):
                yield cells
            elif line.endswith("\n") or not re.match(r'[\s"]*[-+.\d]', line):
                raise self.error(f"found {line.strip()!r:.120}")
            else:
                self.cut_off = True

    def error(self, what: str) -> InputError:
        return InputError(
            f"{self.path}, line {self.line_number}: expected {self._expected}, but {what}."
        )

    def _fitted_lines(self) -> Iterator[tuple[int, str, list[str] | None]]:
        """The cells are None for a line of another width."""
        for number, line in lines_of(self.path):
            cells = line.split()
            if not cells or len(cells) != self.width or not all(map(is_number, cells)):
                cells = [part for cell in cells_of(line) for part in _numbers_in(cell) or [cell]]
                if not self.width and not self._begins_with(cells, line):
                    self.titles = [*self.titles[-20:], line]
                    continue
                if not cells or line in self.titles:
                    continue
            yield number, line, _fitted(cells, line, self.width)

    def _begins_with(self, cells: list[str], line: str) -> bool:
        numbers = sum(map(is_number, cells))
        units: list[str] = []
        for title in reversed(self.titles) if numbers else ():
            marks = [unit_of(cell.strip("[]()-")) for cell in cells_of(title, with_blanks=True)]
            if any(marks) and {*marks} <= {*_UNITS, ""}:
                units = marks  # a row of units, below the names
                continue
            names = _names_in(title) or []
            names = [
                f"{n} [{u}]" if u else n
                for n, u in zip(names, units + [""] * len(names), strict=False)
            ]
            if names and _fitted(cells, line, len(names)):
                self.header, self.width = names, len(names)
                return True
        if numbers >= 3 and len(cells) - numbers <= 1:
            self.width = len(cells)
        return self.width > 0


def _are_numbers(cells: list[str], columns: Sequence[int]) -> bool:
    try:
        for column in columns:
            float(cells[column])
    except ValueError:
        return False
    return True


def _fitted(cells: list[str], line: str, width: int) -> list[str] | None:
    if len(cells) == width:
        return cells
    spaced = cells_of(line, with_blanks=True)
    return spaced[:width] if len(spaced) >= width and not any(spaced[width:]) else None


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


def _names_in(line: str) -> list[str] | None:
    """A header may stand in a comment, unless that reads like a sentence. `x [mm]` is one name."""
    names = cells_of(re.sub(r" +(?=[\[(])", "", re.sub(r'^\s*("?)[#%/ ]*', r"\1", line.lower())))
    if len(names) < 3 or any(map(is_number, names)):
        return None
    words = sum(len(name) > 3 and name.isalpha() for name in names)
    return None if _COMMENT.match(line) and 5 * words >= 2 * len(names) else names


def split_unit(name: str) -> tuple[str, str]:
    """`x [mm]`, `x (millimetres)` and `x_mm` all give ("x", "mm")."""
    match = re.fullmatch(rf"(.+?)[ _]*(?:[\[(](.*)[\])]|[ _/]({_ANY_UNIT}))", name[:200])
    return (match[1], unit_of(match[2] or match[3] or "")) if match else (name[:200], "")


def unit_of(text: str) -> str:
    """The short name of a unit, or else the text itself."""
    text = text.strip().lower()
    return next(
        (unit for unit, long in _UNITS.items() if re.fullmatch(f"{unit}|{long}", text)), text
    )
