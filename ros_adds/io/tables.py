"""Rows of numbers in a text file, as people and spreadsheets save them."""

import re
from collections.abc import Iterator
from pathlib import Path

from ros_adds.core.errors import InputError

_LONGEST_LINE = 100_000
_DECIMAL_COMMA = re.compile(r"[-+]?\d+(,\d+)?([eE][-+]?\d+)?|nan", re.IGNORECASE)
_COMMENT = ("#", "%", "//")


class Table:
    """Iterates over rows of at least `columns` numbers, as text.

    Comments, empty rows and titles are passed over. `header` is the last line above the first row
    that has a name for each of its columns.
    """

    def __init__(self, path: Path, columns: int, expected: str) -> None:
        self.header: list[str] | None = None
        self.cut_off = False
        self.line_number = 0
        self._path, self._columns, self._expected = path, columns, expected

    def __iter__(self) -> Iterator[list[str]]:
        above: list[str] = []
        width = 0
        with self._path.open(encoding="utf-8-sig", errors="replace") as file:
            while line := file.readline(_LONGEST_LINE):
                self.line_number += 1
                cells = line.split()
                if width and len(cells) == width and _count_numbers(cells) == width:
                    yield cells
                    continue
                if "\0" in line:
                    raise self.error("it is not UTF-8 text; save it as that")
                is_comment = line.lstrip(' \t"').startswith(_COMMENT)
                cells = [] if is_comment else self._split(line.partition("#")[0])
                numbers = _count_numbers(cells)
                if not width and (numbers < 3 or len(cells) - numbers > 1):
                    above = [*above[-20:], line]
                elif not cells or (self.header and _names(line) == self.header):
                    continue
                elif numbers == len(cells) == (width or max(numbers, self._columns)):
                    if not width:
                        width, self.header = numbers, _header(above, numbers)
                    yield cells
                elif width and not line.endswith("\n") and len(cells) <= width and numbers:
                    self.cut_off = True
                else:
                    raise self.error(f"found {line.strip()!r:.120}")
        if not width:
            raise InputError(f"{self._path} holds no rows of {self._expected}.")

    def error(self, what: str) -> InputError:
        return InputError(
            f"{self._path}, line {self.line_number}: expected {self._expected}, but {what}."
        )

    def _split(self, line: str) -> list[str]:
        line = line.replace("−", "-").strip().strip(",;")
        cells = [
            cell.strip("\"'") for cell in re.split(r"\s*[;|\t]\s*|\s+", line.replace('","', ";"))
        ]
        if len(cells) >= self._columns and all(map(_DECIMAL_COMMA.fullmatch, cells)):
            return [cell.replace(",", ".") for cell in cells]
        cells = [cell.strip("\"' ") for cell in re.split(r" *[,;|\t] *|\s+", line)]
        return cells if any(cells) else []


def _count_numbers(cells: list[str]) -> int:
    count = 0
    for cell in cells:
        try:
            float(cell)
        except ValueError:
            continue
        count += 1
    return count


def _names(line: str) -> list[str]:
    line = line.lower().strip().lstrip("#%/ ").rstrip(",;")
    parts = re.split(r"[,;|\t]" if re.search(r"[,;|\t]", line) else r"\s+(?![\[(])", line)
    return [part.strip("\"' ") for part in parts]


def _header(lines: list[str], width: int) -> list[str] | None:
    for names in map(_names, reversed(lines)):
        if len(names) == width and not _count_numbers(names):
            return names
    return None


def split_unit(name: str) -> tuple[str, str]:
    """`x [mm]`, `x (mm)` and `x_mm` all give ("x", "mm")."""
    match = re.fullmatch(r"(.+?)[ _]*(?:[\[(](.*)[\])]|[ _](mm|cm|m|ns|us|ms|s))", name)
    return (match[1], match[2] or match[3] or "") if match else (name, "")
