"""Finds the frames that an estimator owed and did not send, while there was ground truth."""

from ros_adds.evaluation.target import Target
from ros_adds.geometry.pose import SECOND, nanoseconds
from ros_adds.streams.estimates import Estimate
from ros_adds.streams.frame_rate import Cadence

_LONGEST_KEEP = 600 * SECOND


class Silences:
    """All times are on the ground truth's clock."""

    def __init__(self, targets: list[Target], lookahead: int) -> None:
        settings = targets[0].settings
        self.cadence = Cadence(settings.expected_rate)
        self.initial: int | None = None  # from the first ground truth to the first estimate
        self._bodies = [target.truth.body for target in targets]
        self._buffers = [body.buffer for body in self._bodies]
        self._lookahead = lookahead
        self._max_latency = nanoseconds(settings.max_latency)
        self._miss_after = nanoseconds(settings.miss_after)
        self._delay: int | None = None  # arrival less time, of the last estimate with a new stamp
        self._lag = 0

    @property
    def truth_first(self) -> int | None:
        return min((each.first for each in self._buffers if each.first is not None), default=None)

    @property
    def truth_newest(self) -> int | None:
        stamps = [each.newest for each in self._buffers]
        return stamps[0] if len(stamps) == 1 else max(filter(None, stamps), default=None)

    @property
    def truth_delay(self) -> int | None:
        """Arrival less stamp, of the latest ground truth."""
        return self._bodies[0].delay

    def note_delay(self, estimate: Estimate) -> None:
        """Note how late an estimate with a new stamp came."""
        offset = estimate.time - estimate.stamp
        self._delay = None if estimate.delay is None else estimate.delay - offset
        self._lag = self._current_lag()

    def before(self, time: int) -> range | None:
        """The frames due before an estimate, or None if it lies far from all ground truth."""
        first, newest = self.truth_first, self.truth_newest
        if first is not None and newest is not None:
            if not first - self._max_latency <= time <= newest + self._max_latency:
                return None
            self.cadence.begin(min(first, time))
            if self.initial is None:
                self.initial = max(time - first, 0)
        elif not self._bodies[0].fixed:
            return None
        due = self.cadence.advance(time, self._earliest(time))
        # A slow estimator's silence is noticed late, and the truth must still be there by then.
        needed = (
            self._max_latency + self._lookahead + self.cadence.patience(self._miss_after) + SECOND
        )
        for history in self._buffers:
            history.spans.keep = max(history.spans.keep, min(needed, _LONGEST_KEEP))
        return due

    def so_far(self, latest: Estimate | None, now: int, limits: list[int]) -> range:
        """The frames due since the `latest` estimate, up to the least of `limits`."""
        horizon = self.truth_newest
        if horizon is not None:
            # Frames that are merely still on their way are not missed.
            horizon -= max(self._lag, self._current_lag())
        elif self._bodies[0].fixed and latest is not None:
            horizon = latest.time + now - latest.received
        else:
            return range(0)
        if latest is None and (first := self.truth_first) is not None:
            self.cadence.begin(first)
        horizon = min([horizon, *limits])
        return self.cadence.overdue(horizon, self._miss_after, self._earliest(horizon))

    def _current_lag(self) -> int:
        """How far the estimates trail the ground truth, going by their times of arrival."""
        truth_delay = self.truth_delay
        if self._delay is None or truth_delay is None:
            return 0
        lag = self._delay - truth_delay
        return lag if 0 <= lag <= self._max_latency else 0

    def _earliest(self, time: int) -> int:
        """No frame can be missed before this: there is no ground truth left to tell."""
        oldest = min((each.stamps[0] for each in self._buffers if each.stamps), default=0)
        return max(oldest, time - _LONGEST_KEEP)
