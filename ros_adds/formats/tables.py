"""Rows of numbers in a text file, as people and spreadsheets save them."""

import csv
import io
import re
import string
from collections.abc import Iterator, Sequence
from itertools import chain, islice, repeat
from pathlib import Path
from typing import NamedTuple

from ros_adds.errors import InputError

_LONGEST_LINE = 1_000_000
_FIRST_BLOCK, _LARGEST_BLOCK = 1 << 13, 1 << 15  # characters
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
_BARE = f"{string.ascii_letters}{string.digits}_.+-/:\n".encode()
_ANY_UNIT = "|".join([*_UNITS, *_UNITS.values()])
_DECIMAL_COMMA = re.compile(r"[-+]?\d+(,\d+)?([eE][-+]?\d+)?|nan", re.IGNORECASE)
_COMMENT = re.compile(r'[\s"]*(#(?![A-Z/0]+[!?][,;\t]|N/A)|%|//)')  # but #DIV/0! is a bad cell


def lines_of(path: Path) -> Iterator[tuple[int, str]]:
    """Each with its number."""
    for first, lines in _blocks_of(path):
        yield from enumerate(lines, first)


def _blocks_of(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Many lines at a time, with the number of the first. The blocks grow from a small one."""
    number, size = 1, _FIRST_BLOCK
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        while text := file.read(size) + file.readline(_LONGEST_LINE):
            if "\0" in text:
                raise InputError(f"{path} is not UTF-8 text. Save it as that.")
            lines = io.StringIO(text.replace("\xa0", " ")).readlines()
            yield number, lines
            number, size = number + len(lines), min(2 * size, _LARGEST_BLOCK)


def cells_of(line: str, *, with_blanks: bool = False) -> list[str]:
    """By whichever separator the line has, with decimal commas as points; none for a comment.

    Unless `with_blanks`, tabs in a row count as one, and blank cells at the end are left out.
    """
    if _COMMENT.match(line):
        return []
    line = re.sub(r"\s#\s.*", "", line).replace("−", "-").strip(" \r\n" if with_blanks else None)
    cells = line.split()
    if separator := _separator_in(line):
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    cells = [with_point(cell.strip().strip("\"',")) for cell in cells]
    if with_blanks:
        return cells
    while cells and not cells[-1]:
        cells.pop()
    return [cell for cell in cells if cell or separator != "\t"]


def _separator_in(line: str) -> str | None:
    """None stands for spaces."""
    separator, words = next((mark for mark in ";\t|" if mark in line), None), line.split()
    has_decimal_commas = len(words) > 2 and all(map(_DECIMAL_COMMA.fullmatch, words))
    return separator or ("," if "," in line and not has_decimal_commas else None)


def _plain_rows(lines: list[str]) -> list[list[str]] | None:
    """What `cells_of` gives, at a tenth of the cost, if all are bare words and numbers."""
    text, separator = "".join(lines), _separator_in(lines[0])
    if separator:
        text = text.replace(f"{separator} ", separator)
    if separator in (";", "\t", "|"):
        text = with_point(text)
    if text.encode().translate(None, _BARE + (separator or " ").encode()) or "//" in text:
        return None
    return [line.split(separator) for line in text.split("\n")[: len(lines)]]


def with_point(cell: str) -> str:
    return re.sub(r",(?<=\d,)(?=\d)", ".", cell) if "," in cell else cell


class TableRows(NamedTuple):
    """Some rows of a table, by column."""

    line_numbers: Sequence[int]
    cells: list[Sequence[str]]
    numbers: dict[int, list[float]]  # of the columns that were asked for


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
        self._blocks, self._sampled = _blocks_of(path), list[tuple[int, list[str]]]()
        self.first = list(islice(self._first_rows(), _ROWS_SAMPLED))
        if not self.first:
            raise InputError(f"{path} holds no rows of {expected}.")

    def blocks(self, numeric: Sequence[int], optional: Sequence[int] = ()) -> Iterator[TableRows]:
        """The `numeric` columns hold numbers. So do the `optional` ones, or all are blank: NaN."""
        wanted = [*numeric, *optional]
        for first, lines in chain(self._sampled, self._blocks):
            plain = _plain_rows(lines) or [[]] * len(lines)
            is_even = set(map(len, plain)) == {self.width}
            block = _block(range(first, first + len(lines)), plain, wanted) if is_even else None
            if block is None:
                rows = dict(self._checked_rows(first, lines, plain, wanted, optional))
                block = _block(list(rows), list(rows.values()), wanted) if rows else None
            if block:
                yield block

    def error(self, what: str, line_number: int | None = None) -> InputError:
        where = f"{self.path}, line {line_number or self.line_number}"
        return InputError(f"{where}: expected {self._expected}, but {what}.")

    def _first_rows(self) -> Iterator[list[str]]:
        for first, lines in self._blocks:
            if self.width:
                self._sampled.append((first, lines))
            for index, (line, cells) in enumerate(
                zip(lines, _plain_rows(lines) or repeat([]), strict=False)
            ):
                if not self.width:
                    if not self._begins_with(_cells_in(line), line):
                        self.titles = [*self.titles[-20:], line]
                        continue
                    self.line_number = first + index
                    self._sampled.append((self.line_number, lines[index:]))
                if row := self._row(line, cells):
                    yield row

    def _checked_rows(
        self,
        first: int,
        lines: list[str],
        plain: list[list[str]],
        wanted: list[int],
        optional: Sequence[int],
    ) -> Iterator[tuple[int, list[str]]]:
        for number, (line, cells) in enumerate(zip(lines, plain, strict=True), first):
            self.line_number = number
            if (row := self._row(line, cells)) == []:
                continue
            if row and not any(row[k] for k in optional):
                row = ["nan" if k in optional else cell for k, cell in enumerate(row)]
            if row and _are_numbers(row, wanted):
                yield number, row
            elif line.endswith("\n") or not re.match(r'[\s"]*[-+.\d]', line):
                raise self.error(f"found {line.strip()!r:.120}")
            else:
                self.cut_off = True

    def _row(self, line: str, plain: list[str]) -> list[str] | None:
        """No cells for a line to pass over, and None for one of another width."""
        if line in self.titles:
            return []
        if len(plain) == self.width and plain[0]:
            return plain
        cells = _cells_in(line)
        return cells and _fitted(cells, line, self.width)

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


def _block(
    line_numbers: Sequence[int], rows: list[list[str]], wanted: list[int]
) -> TableRows | None:
    """None if a cell that should be a number is not."""
    cells: list[Sequence[str]] = list(zip(*rows, strict=True))
    try:
        return TableRows(line_numbers, cells, {k: list(map(float, cells[k])) for k in wanted})
    except ValueError:
        return None


def _cells_in(line: str) -> list[str]:
    return [part for cell in cells_of(line) for part in _numbers_in(cell) or [cell]]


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
