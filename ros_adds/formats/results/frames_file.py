"""frames.csv: from a table to the file, and back."""

import re
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow import csv

from ros_adds.errors import InputError
from ros_adds.evaluation.rows import Status
from ros_adds.formats.arrow import numbers_of, of_numbers, of_texts
from ros_adds.formats.results.columns import as_text, from_text
from ros_adds.formats.results.frames import FrameTable

_ROWS_AT_ONCE = 20_000
_HEADER = re.compile(r"[^,]+,[^,]+,[^,]+,status,correct,adds_m,.*")
_BLANK_ROW = re.compile(rb"(?<=[\r\n]),+(?![^\r\n])")


def write_rows(table: FrameTable, file: BinaryIO) -> None:
    """Without the header. It needs no interpreter, so other work can go on meanwhile."""
    numbers, texts = table.numbers(), table.texts()
    columns = [
        of_texts(values, list(map(as_text, texts[name]))) if name in texts else of_numbers(values)
        for name, values in numbers.items()
    ]
    needs_quotes = any(re.search(r'[,"\r\n]', "".join(own)) for own in texts.values())
    options = csv.WriteOptions(
        include_header=False, quoting_style="needed" if needs_quotes else "none"
    )
    whole = pa.Table.from_arrays(columns, list(numbers))
    for start in range(0, len(whole), _ROWS_AT_ONCE):
        csv.write_csv(whole.slice(start, _ROWS_AT_ONCE), lines := pa.BufferOutputStream(), options)
        file.write(lines.getvalue())


def read_frames(path: Path, *, may_be_cut: bool) -> FrameTable:
    """A node that was killed may have left half a line."""
    try:
        table, found = _parsed(path.read_bytes(), may_be_cut)
        for name in found.column_names:
            column, found = found[0], found.remove_column(0)  # so that memory does not double
            if name not in table.texts():
                table.add(
                    {name: numbers_of(column, np.int64 if column.type == "int64" else np.float64)}
                )
                continue
            for chunk in column.chunks:
                places = np.frombuffer(chunk.buffers()[1], np.int32, len(chunk))
                table.add_texts(name, places, list(map(from_text, chunk.dictionary.to_pylist())))
        if unknown := set(table.texts()["status"]) - set(Status):
            raise ValueError(f"{unknown.pop()} is no status")
    except ValueError as error:
        raise spoilt(path, error) from error
    return table


def spoilt(path: Path, error: Exception) -> InputError:
    return InputError(
        f"{path} is not as ros_adds wrote it ({type(error).__name__}: {error!s:.150}). A "
        "spreadsheet may have saved over it; restore it or score the recording again."
    )


def _parsed(text: bytes, may_be_cut: bool) -> tuple[FrameTable, pa.Table]:
    """An empty table with the file's header, and the file's columns."""
    line = re.split(rb"[\r\n]", text[:10_000])[0].decode("utf-8-sig").replace('"', "")
    if not _HEADER.fullmatch(line) or len({*(header := line.split(","))}) < len(header):
        raise ValueError("its header differs")
    table = FrameTable(header)
    kinds = dict.fromkeys(header, pa.float64()) | {header[0]: pa.int64()}
    kinds |= dict.fromkeys(table.texts(), pa.dictionary(pa.int32(), pa.string()))
    end = max(text.rfind(b"\n"), text.rfind(b"\r", -10_000)) + 1 if may_be_cut else len(text)
    found = csv.read_csv(
        pa.py_buffer(text)[:end],
        parse_options=csv.ParseOptions(newlines_in_values=b'"' in text),
        convert_options=csv.ConvertOptions(column_types=kinds, null_values=[""]),
    )
    if not found[0].null_count:
        return table, found
    if not _BLANK_ROW.search(text):  # as a spreadsheet leaves them
        raise ValueError("a row has no stamp")
    return _parsed(_BLANK_ROW.sub(b"", text), may_be_cut)
