"""A table of labels: from which stamp on each holds."""

from decimal import Decimal
from pathlib import Path

from ros_adds.errors import InputError
from ros_adds.formats.cells import split_unit
from ros_adds.formats.stamps import tick_of
from ros_adds.formats.tables import NamedTable
from ros_adds.streams.messages import LONGEST_LABEL

_EXPECTED = "labels under a header that names `stamp` and `label`"


def read_labels(path: Path) -> tuple[tuple[int, str], ...]:
    table = NamedTable(path, _EXPECTED, [{"stamp"}, {"label"}])
    names, units = zip(*map(split_unit, table.header or ()), strict=True)
    if names.count("stamp") > 1 or names.count("label") > 1:
        raise InputError(f"{path} has several columns `stamp` or `label`. Keep one of each.")
    when, label = names.index("stamp"), names.index("label")
    rows = [
        (Decimal(stamp), text[:LONGEST_LABEL])
        for block in table.blocks([when])
        for stamp, text in zip(block.texts(when), block.texts(label), strict=True)
    ]
    if table.cut_off:
        raise table.error("the last line is cut off. Complete or remove it")
    if not all(stamp.is_finite() and abs(stamp) < 10**19 for stamp, _ in rows):
        raise InputError(f"{path} has a stamp that is no time. Remove that row.")
    tick = tick_of([stamp for stamp, _ in rows], units[when], path)
    return tuple((round(stamp * tick), text) for stamp, text in rows)
