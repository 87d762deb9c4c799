"""Rows of numbers in a text file, as people and spreadsheets save them."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timezone
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ros_adds.errors import InputError
from ros_adds.formats.cells import (
    COMMENT,
    UNIT_WORDS,
    cells_in,
    cells_of,
    is_number,
    plain_rows,
    plain_text,
    separator_in,
    split_unit,
    unit_of,
)
from ros_adds.geometry.matrices import Floats

_LONGEST_LINE = 1_000_000
_FIRST_BLOCK, _LARGEST_BLOCK = 1 << 13, 1 << 20  # characters
_ROWS_SAMPLED, _MOST_TITLES = 100, 100_000
_DATE = re.compile(
    r"\b(\d{4})[-/](\d\d?)[-/](\d\d?)[T _](\d\d?):(\d\d):(\d\d)"
    r"(?:(?:\.|,(?=\d+[;\t|]))(?P<fraction>\d+))?"
    r'(?:Z| UTC|(?: (?=[-+][\d:]{4,5}[,;\t|"]))?(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?'
    r"(?![\d:]| ?[AaPp][Mm])"
)


def lines_of(path: Path) -> Iterator[tuple[int, str]]:
    """Each with its number."""
    for first, text in _blocks_of(path):
        yield from enumerate(io.StringIO(text), first)


def _blocks_of(path: Path) -> Iterator[tuple[int, str]]:
    """Many lines at a time, with the number of the first. The blocks grow from a small one."""
    number, size = 1, _FIRST_BLOCK
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        while text := file.read(size) + file.readline(_LONGEST_LINE):
            if "\0" in text:
                raise InputError(f"{path} is not UTF-8 text. Save it as that.")
            text = _DATE.sub(_in_seconds, text) if ":" in text else text
            yield number, text.replace("\xa0", " ")
            number, size = number + text.count("\n"), min(2 * size, _LARGEST_BLOCK)


def _in_seconds(date: re.Match[str]) -> str:
    """Unix time, in which a date without a zone is taken as UTC."""
    try:
        seconds = int(datetime(*map(int, date.groups()[:6]), tzinfo=timezone.utc).timestamp())  # type: ignore[arg-type, misc]
    except ValueError:
        return date[0]
    if date["sign"]:
        seconds -= (
            int(f"{date['sign']}1") * (int(date["hours"]) * 60 + int(date["minutes"] or 0)) * 60
        )
    return f"{seconds}.{(date['fraction'] or '0'):0<9}"


class TableRows(NamedTuple):
    """Some rows of a table, by column."""

    line_numbers: Sequence[int]
    texts: Callable[[int], list[str]]
    numbers: dict[int, Floats]  # of the columns that were asked for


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
        self.path, self.expected = path, expected
        self.separator = " "  # that of the first row holds for all
        self._blocks, self._sampled = _blocks_of(path), list[tuple[int, str]]()
        self.first = list(islice(self._first_rows(), _ROWS_SAMPLED))
        if not self.first:
            raise InputError(f"{path} holds no rows of {expected}.")

    def blocks(self, numeric: Sequence[int], optional: Sequence[int] = ()) -> Iterator[TableRows]:
        """The `numeric` columns hold numbers. So do the `optional` ones, or all are blank: NaN."""
        wanted = [*numeric, *optional]
        for first, text in chain(self._sampled, self._blocks):
            plain = plain_text(text, self.separator)
            if block := plain and _even_block(first, plain, self.separator, self.width, wanted):
                yield block
            elif rows := dict(self._checked_rows(first, text, wanted, optional)):
                yield _block(rows, wanted)

    def error(self, what: str, line_number: int | None = None) -> InputError:
        where = f"{self.path}, line {line_number or self.line_number}"
        return InputError(f"{where}: expected {self.expected}, but {what}.")

    def _first_rows(self) -> Iterator[list[str]]:
        for first, text in self._blocks:
            lines = io.StringIO(text).readlines()
            if not self.width:
                first, lines = self._past_titles(first, lines)
            if lines:
                self._sampled.append((first, "".join(lines)))
                yield from filter(None, map(self._row, lines, plain_rows(lines, self.separator)))

    def _past_titles(self, first: int, lines: list[str]) -> tuple[int, list[str]]:
        """The lines from the first row on, with the number of that."""
        for index, line in enumerate(lines):
            self.separator = self.separator if self.header else separator_in(line)
            if self._begins_with(cells_in(line, self.separator), line):
                self.line_number = first + index
                # A row that is blank or spoilt is no title, and is judged like any other.
                rows = [k for k, title in enumerate(self.titles) if self._is_like_row(title)]
                cut = rows[0] if rows else len(self.titles)
                self.titles, early = self.titles[:cut], self.titles[cut:]
                return self.line_number - len(early), early + lines[index:]
            if len(self.titles) > _MOST_TITLES:
                break
            self.titles.append(line)
        return first, []

    def _cells(self, line: str) -> list[str]:
        """A note in the first column may start as a comment does."""
        if self.header and self.separator != " " and (mark := COMMENT.match(line)):
            cells = cells_in(line.replace(mark[1], "", 1), self.separator)
            is_row = len(cells) == self.width and sum(map(is_number, cells)) > 6
            return cells if is_row and not is_number(cells[0]) else []
        return cells_in(line, self.separator)

    def _is_like_row(self, line: str) -> bool:
        cells = self._cells(line)
        is_blank = len(cells) == 1 and _fitted(cells, line, self.width, self.separator)
        numbers = sum(map(is_number, cells))
        return self.width > 6 and numbers >= (1 if is_blank else max(self.width - 3, 5))

    def _checked_rows(
        self,
        first: int,
        text: str,
        wanted: list[int],
        optional: Sequence[int],
    ) -> Iterator[tuple[int, list[str]]]:
        plain = plain_rows(lines := io.StringIO(text).readlines(), self.separator)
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
        if line in self.titles[-_ROWS_SAMPLED:]:
            return []
        if len(plain) == self.width and plain[0]:
            return plain
        cells = self._cells(line)
        return cells and _fitted(cells, line, self.width, self.separator)

    def _begins_with(self, cells: list[str], line: str) -> bool:
        numbers = sum(map(is_number, cells))
        units: list[str] = []
        for title in reversed(self.titles[-20:]) if numbers else ():
            marks = [unit_of(cell.strip("[]()-")) for cell in cells_of(title, with_blanks=True)]
            if any(marks) and {*marks} <= {*UNIT_WORDS, ""}:
                units = marks  # a row of units, below the names
                continue
            names = _names_in(title) or []
            names = [
                f"{n} [{u}]" if u else n
                for n, u in zip(names, units + [""] * len(names), strict=False)
            ]
            if names and _fitted(cells, line, len(names), self.separator):
                self.header, self.width = names, len(names)
                return True
        if numbers >= 3 and len(cells) - numbers <= 1:
            self.width = len(cells)
        return self.width > 0


class NamedTable(Table):
    """Its header is known by its names, since two columns are too few to go by the numbers."""

    def __init__(self, path: Path, expected: str, needed: Sequence[set[str]]) -> None:
        """The header has one name of each set."""
        self._needed = needed
        super().__init__(path, expected)

    def _begins_with(self, cells: list[str], line: str) -> bool:
        if self.header is None:
            bare = re.sub(r" +(?=[\[(])", "", re.sub(r'^\s*("?)[#% ]*', r"\1", line.lower()))
            names = {split_unit(name)[0] for name in cells_of(bare)}
            if all(names & each for each in self._needed):
                self.header = cells_of(bare, with_blanks=True)
        elif cells:
            self.width = len(self.header)
        return self.width > 0


def _even_block(
    first: int, text: str, separator: str, width: int, wanted: list[int]
) -> TableRows | None:
    """Of plain text. None unless each line has all cells, and a number in those that are wanted."""
    import pyarrow as pa  # which takes a tenth of a second to load
    from pyarrow import csv as arrow_csv

    from ros_adds.formats.arrow import numbers_of

    names, content = list(map(str, range(width))), pa.py_buffer(text.encode())

    def read(columns: Sequence[int], kind: pa.DataType) -> pa.Table:
        kinds = {names[column]: kind for column in columns}
        return arrow_csv.read_csv(
            content,
            arrow_csv.ReadOptions(column_names=names, block_size=_LARGEST_BLOCK // 8),
            arrow_csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(
                column_types=kinds, include_columns=list(kinds), null_values=[]
            ),
        )

    try:
        found = read(wanted, pa.float64())
    except pa.ArrowInvalid:
        return None
    numbers = {column: numbers_of(found[names[column]]) for column in wanted}
    return TableRows(
        range(first, first + len(found)),
        lambda k: list(read([k], pa.string())[0].to_pylist()),
        numbers,
    )


def _block(rows: dict[int, list[str]], wanted: list[int]) -> TableRows:
    """Of rows by the number of their line."""
    cells = list(zip(*rows.values(), strict=True))
    numbers = {column: np.array(list(map(float, cells[column]))) for column in wanted}
    return TableRows(list(rows), lambda column: list(cells[column]), numbers)


def _are_numbers(cells: list[str], columns: Sequence[int]) -> bool:
    try:
        for column in columns:
            float(cells[column])
    except ValueError:
        return False
    return True


def _fitted(cells: list[str], line: str, width: int, separator: str) -> list[str] | None:
    if len(cells) == width:
        return cells
    spaced = cells_of(line, separator, with_blanks=True)
    return spaced[:width] if len(spaced) >= width and not any(spaced[width:]) else None


def _names_in(line: str) -> list[str] | None:
    """A header may stand in a comment, unless that reads like a sentence. `x [mm]` is one name."""
    names = cells_of(re.sub(r" +(?=[\[(])", "", re.sub(r'^\s*("?)[#%/ ]*', r"\1", line.lower())))
    if len(names) < 3 or any(map(is_number, names)):
        return None
    words = sum(len(name) > 3 and name.isalpha() for name in names)
    return None if COMMENT.match(line) and 5 * words >= 2 * len(names) else names
