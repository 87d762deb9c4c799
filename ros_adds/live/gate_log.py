"""Says why gates close or open and why poses are held back, in a line a second at most."""

from collections import Counter

from ros_adds.timing import SECOND

_PERIOD = SECOND
_PERIOD_WHILE_FLAPPING = 5 * SECOND
_OBJECTS_NAMED = 5


class GateLog:
    def __init__(self) -> None:
        self._reasons: dict[str, str | None] = {}  # why each was last closed
        self._is_open: dict[str, bool] = {}
        self._changes: Counter[str] = Counter()  # that are yet to be told
        self._quiet_until = 0

    def note(self, name: str, closed_reason: str | None) -> None:
        is_open = closed_reason is None
        if is_open != self._is_open.get(name):
            self._is_open[name] = is_open
            self._changes[name] += 1
            self._reasons[name] = closed_reason or self._reasons.get(name)

    def line(self, steady: int) -> str | None:
        """What has changed since the last line, if another is due. `steady` is nanoseconds."""
        if not self._changes or steady < self._quiet_until:
            return None
        changes, self._changes = self._changes, Counter()
        parts = [self._sentence(name, count) for name, count in changes.items()]
        self._quiet_until = steady + (
            _PERIOD_WHILE_FLAPPING if max(changes.values()) > 2 else _PERIOD
        )
        more = len(parts) - _OBJECTS_NAMED
        return " ".join(parts[:_OBJECTS_NAMED]) + (
            f" {more} more gates changed." if more > 0 else ""
        )

    def _sentence(self, name: str, changes: int) -> str:
        reason = self._reasons[name]
        if not self._is_open[name]:
            return f"{name}: gate closed: {reason}."
        if changes < 2:
            return f"{name}: gate open."
        closings = "once" if changes < 4 else f"{changes // 2} times"
        return f"{name}: gate open, after closing {closings}: {reason}."


class HeldBackLog:
    """Of the estimates that are correct, and yet not verified."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()  # that are yet to be told
        self._reasons: dict[str, str] = {}
        self._quiet_until = 0

    def note(self, name: str, reason: str) -> None:
        self._counts[name] += 1
        self._reasons[name] = reason

    def line(self, steady: int) -> str | None:
        if not self._counts or steady < self._quiet_until:
            return None
        counts, self._counts = self._counts, Counter()
        self._quiet_until = steady + _PERIOD_WHILE_FLAPPING
        return " ".join(
            f"{name}: held back {'a pose' if count == 1 else f'{count} poses, the last'}: "
            f"{self._reasons[name]}."
            for name, count in counts.most_common(_OBJECTS_NAMED)
        )
