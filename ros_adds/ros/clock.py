"""The node's sense of time, on the wall clock or on /clock. All times are nanoseconds."""

import time

from ros_adds.timing import FALL, SECOND
from ros_adds.timing.delay import UsualDelay

_OTHER_CLOCK = 60 * SECOND
_STANDSTILL = SECOND // 5


class NodeClock:
    """The monitor's `Clock`."""

    def __init__(self, *, simulated: bool) -> None:
        self.simulated = simulated
        self.simulated_time = 0
        self._steady = time.monotonic_ns()
        self._waited = 0
        self._sent = 0  # when /clock last advanced, on its publisher's wall clock
        self._transit = UsualDelay()

    def ros_time(self) -> int:
        return self.simulated_time if self.simulated else time.time_ns()

    def arrival(self, received: int) -> int | None:
        """When a message came, in ROS time, given the wall time of its receipt."""
        return (self.simulated_time or None) if self.simulated else received

    def steady(self) -> int:
        return time.monotonic_ns()

    def waited(self) -> int:
        steady = time.monotonic_ns()
        if not self.simulated_time:
            self._waited += steady - self._steady
        self._steady = steady
        return self._waited

    def now(self) -> int:
        return self.waited() + self._standstill()

    def is_exact(self) -> bool:
        return self._standstill() < _STANDSTILL

    def advance(self, simulated_time: int, sent: int, *, is_contested: bool) -> bool:
        """Take a /clock message, and the wall time at which it was published.

        False if it is ignored: of several publishers, the one whose time is earlier is followed.
        A recorded /clock fits the stamps, and the player's own shows the later record times.
        """
        step = simulated_time - self.simulated_time if self.simulated_time else 0
        if is_contested and (step > _OTHER_CLOCK or -FALL < step < 0):
            return False
        if simulated_time != self.simulated_time:
            self._sent = sent
            self._transit.observe(sent, time.monotonic_ns())
        self.simulated_time = simulated_time
        self._waited += max(step, 0)
        return True

    def _standstill(self) -> int:
        if not self.simulated_time:
            return 0
        return round(min(self._transit.age(self._sent, time.monotonic_ns()), 3600 * SECOND))
