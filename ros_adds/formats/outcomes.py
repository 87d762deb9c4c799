"""A table of grasps: the estimate that each was made on, and whether it worked."""

from decimal import Decimal
from pathlib import Path
from typing import NamedTuple

from ros_adds.errors import InputError
from ros_adds.formats.cells import is_number, split_unit
from ros_adds.formats.results.columns import from_text
from ros_adds.formats.stamps import tick_of
from ros_adds.formats.tables import NamedTable

_EXPECTED = "grasps under a header that names `stamp` (or `frame`) and `success`"
_WORDS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}


class Outcome(NamedTuple):
    line: int
    stamp: int
    worked: bool
    name: str | None  # of the object


class Outcomes(NamedTuple):
    path: Path
    rows: list[Outcome]
    is_by_frame: bool
    resolution: int  # nanoseconds, of the last digit that the stamps were written with


def read_outcomes(path: Path) -> Outcomes:
    table = NamedTable(path, _EXPECTED, [{"success"}, {"stamp", "frame"}])
    names, units = zip(*map(split_unit, table.header or ()), strict=True)
    key = "stamp" if "stamp" in names else "frame"
    for name in (key, "success", "object"):
        if names.count(name) > 1:
            raise InputError(f"{path} has several columns `{name}`. Keep one.")
    when, success = names.index(key), names.index("success")
    rows = [
        (line, cells)
        for block in table.blocks([when])
        for line, *cells in zip(
            block.line_numbers, *map(block.texts, range(table.width)), strict=True
        )
    ]
    if table.cut_off:
        raise table.error("the last line is cut off. Complete or remove it")
    numbers = [Decimal(cells[when]) for _, cells in rows]
    for (line, cells), number in zip(rows, numbers, strict=True):
        is_sound = number.is_finite() and -30 < number.adjusted() < 20
        if not is_sound or (key == "frame" and number % 1):
            raise table.error(f"{cells[when]!r:.40} is no {key}", line)
        if _word(cells[success]) not in _WORDS:
            advice = "Write 1 or 0, true or false, yes or no"
            raise table.error(f"success is {cells[success]!r:.40}. {advice}", line)
    scale = tick_of(numbers, "s" if key == "frame" else units[when], path)
    outcomes = [
        Outcome(
            line,
            round(number * scale),
            _WORDS[_word(cells[success])],
            from_text(cells[names.index("object")]) or None if "object" in names else None,
        )
        for (line, cells), number in zip(rows, numbers, strict=True)
    ]
    digit = min(int(number.as_tuple().exponent) for number in numbers)
    return Outcomes(path, outcomes, key == "frame", round(scale * Decimal(10) ** digit))


def _word(cell: str) -> str:
    """A column of numbers may have been saved as 1.0, or as 1.000e+00."""
    return f"{float(cell):.17g}" if is_number(cell) else cell.lower()
