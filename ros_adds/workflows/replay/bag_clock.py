"""Simulated time in a bag that was recorded on the wall clock.

`python -m` on this module and a bag prints whether it holds /clock, for replay.launch.py.
"""

import sys
from array import array
from bisect import bisect_right
from pathlib import Path

from ros_adds.formats.bags.bag import Bag
from ros_adds.formats.messages.readers import carries
from ros_adds.streams.batches import Batch
from ros_adds.streams.messages import Kind

TOPIC = "/clock"


def has_clock(bag: Bag) -> bool:
    is_listed = TOPIC in bag.channels and carries(bag.channels[TOPIC].type, {Kind.CLOCK})
    return is_listed and next(bag.messages({TOPIC}), None) is not None


class BagClock:
    """All times are nanoseconds."""

    def __init__(self, bag: Bag) -> None:
        self._recorded, self._simulated = array("q"), array("q")
        for _, message, recorded in bag.messages({TOPIC}):
            if not self._recorded or recorded > self._recorded[-1]:
                self._recorded.append(recorded)
                self._simulated.append(message.stamp)

    def at(self, recorded: int) -> int:
        """Simulated time at a record time, interpolated between the messages of /clock."""
        after = bisect_right(self._recorded, recorded)
        if not 0 < after < len(self._recorded):
            return self._simulated[max(after - 1, 0)]
        before, step = (
            self._simulated[after - 1],
            self._simulated[after] - self._simulated[after - 1],
        )
        start, end = self._recorded[after - 1], self._recorded[after]
        return before + max(step, 0) * (recorded - start) // (end - start)

    def simulated(self, batch: Batch) -> Batch:
        """With its arrivals in simulated time."""
        for _, table in batch.tables:
            table.arrivals = [self.at(each or 0) for each in table.arrivals]
        singles = [(topic, message, self.at(time or 0)) for topic, message, time in batch.singles]
        return batch._replace(singles=list(singles))


if __name__ == "__main__":
    with Bag(Path(sys.argv[1])) as asked:
        print(has_clock(asked))
