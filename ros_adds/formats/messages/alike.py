"""Reads many messages at once, with the very function that reads one.

A publisher sends the same names each time, so its messages differ only in their numbers. The reader
then gets each real number and each time as a column. Wherever it needs one answer, the messages
must agree. If they do not, they are sorted by their answers, and each group is read again.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

FEWEST = 32  # messages; it takes less time to read fewer one by one

Places = NDArray[np.intp]


class Number(NamedTuple):
    offset: int
    code: str  # of `struct`
    is_time: bool


class Alike:
    """Messages of one length, which stand in for the bytes of one."""

    def __init__(self, rows: NDArray[np.uint8]) -> None:
        self._rows = rows

    def __len__(self) -> int:
        return int(self._rows.shape[1])

    def __getitem__(self, at: int | slice) -> int | bytes:
        found = _agreed(self._rows[:, at])
        return found.tobytes() if isinstance(at, slice) else int(found)

    def unpack(self, at: int, *, order: str, numbers: Sequence[Number]) -> list[Any]:
        """Any other whole number is a length, a name or a flag."""
        found = []
        for offset, code, is_time in numbers:
            # It raises if the number lies past the end.
            column = np.ndarray(len(self._rows), order + code, self._rows, at + offset, len(self))
            if is_time or code in "fd":
                found.append(column.astype(float if code in "fd" else np.int64).view(_Column))
            else:
                found.append(_agreed(column).item())
        return found


class _Column(np.ndarray):
    def __bool__(self) -> bool:
        return bool(_agreed(np.asarray(self).ravel() != 0))


class _Disagreement(Exception):
    def __init__(self, answers: NDArray[Any]) -> None:
        self.answers = answers


def read_alike(read: Callable[[Any], Any], rows: NDArray[np.uint8]) -> Iterator[tuple[Places, Any]]:
    """Groups of the messages in the rows, and what was read of each. The rest are left out."""
    groups = [np.arange(len(rows))]
    while groups:
        places = groups.pop()
        try:
            found = read(Alike(rows if len(places) == len(rows) else rows[places]))
        except _Disagreement as each:
            groups += [places[own] for own in large_groups(each.answers)]
        except Exception:  # then each is read by itself, which tells what is wrong
            continue
        else:
            yield places, found


def large_groups(keys: NDArray[Any]) -> list[Places]:
    """Of equal keys."""
    if keys.ndim > 1:
        keys = np.ascontiguousarray(keys).view(f"S{keys.shape[1]}")[:, 0]
    order = np.argsort(keys, kind="stable")
    starts = np.flatnonzero(np.r_[True, keys[order[1:]] != keys[order[:-1]], True])
    return [order[starts[k] : starts[k + 1]] for k in np.flatnonzero(np.diff(starts) >= FEWEST)]


def _agreed(answers: NDArray[Any]) -> Any:
    if (answers != answers[0]).any():
        raise _Disagreement(answers)
    return answers[0]
