"""Columns between numpy and pyarrow, which reads and writes CSV many times as fast as Python.

pyarrow's own conversions would import pandas where that is installed, which takes half a second.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray


def numbers_of(column: pa.ChunkedArray, kind: type[np.generic] = np.float64) -> NDArray[Any]:
    """With NaN for an empty cell."""
    parts = [np.empty(0, kind)]
    for chunk in column.chunks:
        is_filled, data = chunk.buffers()[:2]
        parts.append(np.frombuffer(data, kind, len(chunk)))
        if chunk.null_count:
            flags = np.unpackbits(np.frombuffer(is_filled, np.uint8), bitorder="little")
            parts[-1] = np.where(flags[: len(chunk)], parts[-1], np.nan)
    return np.concatenate(parts)


def of_numbers(numbers: NDArray[Any]) -> pa.Array:
    """With an empty cell for NaN."""
    is_filled = np.packbits(numbers == numbers, bitorder="little")
    buffers = [pa.py_buffer(is_filled), pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def of_texts(codes: NDArray[np.int32], texts: Sequence[str]) -> pa.Array:
    """Each code is a place in `texts`."""
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = pa.py_buffer(np.cumsum([0, *map(len, encoded)], dtype=np.int32))
    names = pa.StringArray.from_buffers(len(texts), offsets, pa.py_buffer(b"".join(encoded)))
    return pa.DictionaryArray.from_arrays(of_numbers(codes), names)
