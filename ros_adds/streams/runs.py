"""Look-ups take many times at once, in runs within which only the numbers differ.

So a look-up decides once, on frames and failures, and computes on whole stacks of poses.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Value = TypeVar("Value")


class _RunEnds(Exception):
    def __init__(self, length: int) -> None:
        self.length = length


def in_runs(count: int, look_up: Callable[[slice], Value]) -> Iterator[tuple[int, Value]]:
    """The length of each run of so many times, and what was found for it."""
    start, length = 0, count
    while length:
        try:
            found = look_up(slice(start, start + length))
        except _RunEnds as end:
            length = end.length
            continue
        yield length, found
        start += length
        length = min(2 * length + 8, count - start)


def common(values: Sequence[Value]) -> Value:
    """The value for all times of a run. If there is none, `in_runs` tries a shorter run."""
    first = values[0]
    if values.count(first) < len(values):
        raise _RunEnds(next(k for k, each in enumerate(values) if each != first))
    return first


def holding(values: list[Value], index_at: Callable[[int], int], times: Sequence[int]) -> Value:
    """As `common`, of values that follow one another in time."""
    passed = values[index_at(min(times)) : index_at(max(times)) + 1]
    if passed.count(passed[0]) == len(passed):
        return passed[0]
    return common([values[index_at(time)] for time in times])
