"""The node's sense of time, on the wall clock or on /clock. All times are nanoseconds."""

import time


class NodeClock:
    def __init__(self, *, simulated: bool) -> None:
        self.simulated = simulated
        self.simulated_time = 0
        self._steady = time.monotonic_ns()
        self._waited = 0

    def ros_time(self) -> int:
        return self.simulated_time if self.simulated else time.time_ns()

    def arrival(self, received: int) -> int | None:
        """When a message came, in ROS time, given the wall time of its receipt."""
        return (self.simulated_time or None) if self.simulated else received

    def waited(self) -> int:
        """Only ever goes forward, and stands still while a bag is paused."""
        steady = time.monotonic_ns()
        if not self.simulated_time:
            self._waited += steady - self._steady
        self._steady = steady
        return self._waited

    def advance(self, simulated_time: int) -> None:
        """Take a /clock message."""
        step = simulated_time - self.simulated_time if self.simulated_time else 0
        self.simulated_time = simulated_time
        self._waited += max(step, 0)
