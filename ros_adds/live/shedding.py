"""Keeps recall true while the node is overloaded."""

from ros_adds.evaluation.rows import Row, Status
from ros_adds.timing import SECOND

_CALM = 2 * SECOND  # of estimates that were all scored, after which an overload is over
_LONGEST_STEP = SECOND // 5  # a silence says nothing about the load


class Shedding:
    """A missed frame costs nothing to judge, but keeping them all would pull recall down.

    So they are left out in the same proportion as the estimates of the same overload.
    """

    def __init__(self) -> None:
        self._scored = self._shed = self._missed = self._kept = 0  # in this overload
        self._calm = self._stamp = 0  # nanoseconds

    def apply(self, row: Row) -> None:
        """Take each row of one object in turn; a missed one may become `overload`."""
        if row.status == Status.OVERLOAD and not row.silent:
            self._shed, self._calm = self._shed + 1, 0
        elif not self._shed:
            return
        elif row.status == Status.SCORED:
            self._scored += 1
            self._calm += min(max(row.stamp - self._stamp, 0), _LONGEST_STEP)
            if self._calm > _CALM:
                self._scored = self._shed = self._missed = self._kept = 0
        elif row.status == Status.MISSED:
            self._missed += 1
            if self._kept + 0.5 <= self._missed * self._scored / (self._scored + self._shed):
                self._kept += 1
            else:
                row.status = Status.OVERLOAD
        self._stamp = row.stamp
