"""When a message came, also on middleware that does not say."""

from itertools import accumulate

from ros_adds.timing.delay import UsualDelay

_PROBES = 3


class ReceiptTimes:
    """Cyclone DDS gives 0 as the time of receipt, or the time of the take, which may be far later.

    It does give the time of sending. That is on the publisher's clock, so the least time that any
    message has taken is added to it. All times are nanoseconds on a wall clock.
    """

    def __init__(self) -> None:
        self._transit = UsualDelay()
        self._is_told = False
        self._emptied = self._emptied_before = 0
        self._probes = _PROBES

    @property
    def wants_prompt_take(self) -> bool:
        """Only a message that is taken at once shows the least time."""
        return self._probes > 0 and not self._is_told

    def probe_again(self) -> None:
        self._probes = _PROBES

    def begin_drain(self, now: int) -> None:
        self._emptied_before, self._emptied = self._emptied, now

    def of(self, sent: list[int], received: list[int], now: int) -> list[int]:
        """For the messages of one drain, given what the middleware says of each."""
        self._is_told |= 0 < received[0] < self._emptied
        if self._is_told or not sent[-1]:
            # One that was sent again came after its successors, which had to wait for it.
            return list(
                accumulate(received if all(received) else [x or now for x in received], max)
            )
        self._probes -= 1
        self._transit.observe(sent[-1], now)
        # Each came since the queue was last emptied, which bounds the error between publishers.
        return [min(max(each + self._transit.least, self._emptied_before), now) for each in sent]
