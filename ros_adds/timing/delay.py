"""How long ago something happened, going by how late its stream usually is."""

from ros_adds.timing import BREAK, FALL, NEVER, SECOND

_DRIFT = 5000  # two clocks part by at most one in this many nanoseconds
_BACKLOG = SECOND // 2  # of stamps that come at once
_PROOF = 3 * SECOND // 20  # of running at the pace of real time


class UsualDelay:
    """The least delay that a stream has had stands for none, whatever clock it is on.

    The middleware's time of receipt is no guide, since it is fresh after a stall. `time` is the
    timeline's, `now` is the gate's clock, and all are nanoseconds.
    """

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._time = self._first_time = NEVER
        self.least = self._now = self._first_now = 0
        self._is_proven = False

    def forgive_clock_step(self) -> None:
        """Only a small step back passes for delay. More than that is a stream that is late."""
        if self._time != NEVER and self._now - self._time - self.least <= FALL:
            self.least = self._now - self._time

    def observe(self, time: int, now: int, first: int | None = None) -> None:
        """Take the time of the stream's newest message and, if known, of its segment's first."""
        if time == self._time:
            return
        if not -FALL <= time - self._time < BREAK:  # another clock, or another segment
            self.least, self._first_time, self._first_now = now - time, first or time, now
            self._is_proven = False
        else:
            self.least = min(self.least + max(now - self._now, 0) // _DRIFT, now - time)
        self._time, self._now = time, now
        self._is_proven |= now - self._first_now > _PROOF

    def age(self, time: int, now: int) -> float:
        """Infinite while all that the stream has sent may be a backlog, whose delay is unknown."""
        if self._time == NEVER or time < self._time - BREAK:
            return float("inf")
        if not self._is_proven and self._time - self._first_time > _BACKLOG:
            return float("inf")
        return now - time - self.least
