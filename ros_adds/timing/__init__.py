"""Time, in integer nanoseconds, and how each message gets its own.

A `time` is on the ground truth's clock, plus `SEGMENT` for each restart of that clock. So times
never run back, and to all later code a restart is only a very long gap.
"""

SECOND = 1_000_000_000
_SEGMENT_BITS = 66  # longer than any clock can show
SEGMENT = 1 << _SEGMENT_BITS
_HALF_SEGMENT = SEGMENT // 2
BREAK = SEGMENT // 4  # two times that are further apart lie in different segments
NEVER = -SEGMENT
FOREVER = SEGMENT * SEGMENT
FALL = 3 * SECOND // 4  # stamps that fall back less are only out of order


def nanoseconds(seconds: float) -> int:
    return round(seconds * SECOND)


def segment_of(time: int) -> int:
    return (time + _HALF_SEGMENT) >> _SEGMENT_BITS


def stamp_of(time: int) -> int:
    """The time as the ground truth's clock showed it."""
    return time - segment_of(time) * SEGMENT
