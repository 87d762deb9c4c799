"""A value that holds until another is sent, such as a static transform or a calibration."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import partial
from typing import Generic, TypeVar

from ros_adds.streams.runs import holding

Value = TypeVar("Value")

_MOST = 100_000


class Versions(Generic[Value]):
    """The first holds from the beginning of time, and each later one from when it came."""

    def __init__(self, first: Value) -> None:
        self._values = [first]
        self._changes: list[int] = []

    @property
    def newest(self) -> Value:
        return self._values[-1]

    def add(self, time: int, value: Value) -> None:
        if value != self._values[-1]:
            self._values.append(value)
            self._changes.append(max([time, *self._changes[-1:]]))
            if len(self._changes) > _MOST:
                del self._values[: _MOST // 10], self._changes[: _MOST // 10]

    def over(self, times: Sequence[int]) -> Value:
        """For one run of a look-up."""
        if not self._changes:
            return self._values[0]
        return holding(self._values, partial(bisect_left, self._changes), times)
