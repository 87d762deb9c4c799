"""The cells of a line of text, as people and spreadsheets write them."""

import csv
import re
import string

UNIT_WORDS = {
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
_ANY_UNIT = "|".join([*UNIT_WORDS, *UNIT_WORDS.values()])
_DECIMAL_COMMA = re.compile(r"[-+]?\d+(,\d+)?([eE][-+]?\d+)?|nan", re.IGNORECASE)
_NUMBERS = re.compile(r"(?<![^;\t|\n])[-+\d,. eE]+(?![^;\t|\n])")  # a whole cell of them
COMMENT = re.compile(r'[\s"]*(#(?![A-Z/0]+[!?][,;\t]|N/A)|%|//)')  # but #DIV/0! is a bad cell


def cells_of(line: str, separator: str | None = None, *, with_blanks: bool = False) -> list[str]:
    """By the separator or else the line's own, with decimal commas as points; none for a comment.

    Unless `with_blanks`, tabs in a row count as one, and blank cells at the end are left out.
    """
    if COMMENT.match(line):
        return []
    line = re.sub(r"\s#\s.*", "", line).replace("−", "-").strip(" \r\n" if with_blanks else None)
    separator = separator or separator_in(line)
    cells = line.split()
    if separator != " ":
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    cells = [with_point(cell.strip().strip("\"',")) for cell in cells]
    if with_blanks:
        return cells
    while cells and not cells[-1]:
        cells.pop()
    return [cell for cell in cells if cell or separator != "\t"]


def separator_in(line: str) -> str:
    """The one that gives the most numbers, since a note may hold any of the others."""
    words = line.split()
    has_decimal_commas = len(words) > 2 and all(map(_DECIMAL_COMMA.fullmatch, words))
    marks = [mark for mark in ";\t|, " if mark in line and not (mark == "," and has_decimal_commas)]
    if len(marks) < 2:
        return marks[0] if marks else " "
    numbers = {m: sum(map(is_number, cells_in(line, m, mixed=m == "\t"))) for m in marks}
    best = max(marks, key=numbers.__getitem__)
    # Spaces may also part the numbers within a cell, as in BOP's results.
    return next((mark for mark in marks if numbers[mark] >= 3), best) if best == " " else best


def plain_text(text: str, separator: str) -> str | None:
    """With one separator between two cells, if all are bare words and numbers."""
    if separator != " " and " " in text:
        text = text.replace(f"{separator} ", separator)
    elif separator == " " and ("  " in text or " \n" in text or "\n " in text or text[:1] == " "):
        text = "\n".join([" ".join(filter(None, line.split(" "))) for line in text.split("\n")])
    if separator in (";", "\t", "|"):
        text = with_point(text)
    is_bare = not text.encode().translate(None, _BARE + separator.encode())
    return text if is_bare and not ("/" in text and "//" in text) else None


def plain_rows(lines: list[str], separator: str) -> list[list[str]]:
    """What `cells_of` gives, at a tenth of the cost; no cells unless all lines are plain."""
    if (text := plain_text("".join(lines), separator)) is None:
        return [[]] * len(lines)
    return [line.split(separator) for line in text.split("\n")[: len(lines)]]


def with_point(cell: str) -> str:
    """Of one cell or of many. A comma in a text stays."""
    return (
        _NUMBERS.sub(lambda found: re.sub(r"(?<=\d),(?=\d)", ".", found[0]), cell)
        if "," in cell
        else cell
    )


def cells_in(line: str, separator: str, *, mixed: bool = True) -> list[str]:
    cells = cells_of(line, separator)
    return [part for cell in cells for part in _numbers_in(cell) or [cell]] if mixed else cells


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


def split_unit(name: str) -> tuple[str, str]:
    """`x [mm]`, `x (millimetres)` and `x_mm` all give ("x", "mm")."""
    match = re.fullmatch(rf"(.+?)[ _]*(?:[\[(](.*)[\])]|[ _/]({_ANY_UNIT}))", name[:200])
    return (match[1], unit_of(match[2] or match[3] or "")) if match else (name[:200], "")


def unit_of(text: str) -> str:
    """The short name of a unit, or else the text itself."""
    text = text.strip().lower()
    return next(
        (unit for unit, long in UNIT_WORDS.items() if re.fullmatch(f"{unit}|{long}", text)), text
    )
