"""What the gate and the diagnosis may know of a stream.

Durations are nanoseconds, and times are nanoseconds on the ground truth's clock.
"""

from typing import NamedTuple

from ros_adds.streams.messages import Source


class NameStatus(NamedTuple):
    seen: frozenset[str]  # names in the topic's messages
    found: bool  # whether the source's own has been among them
    ambiguous: bool  # whether several poses came where only one can be meant


class EstimateStatus(NamedTuple):
    source: Source
    names: NameStatus
    is_unstamped: bool
    frames: int  # how many it has sent


class TruthProgress(NamedTuple):
    """How far the ground truth has come. The gate asks for this after every message."""

    is_fixed: bool  # on /tf_static, so without stamps
    valid_count: int
    newest: int | None
    period: int | None


class TruthStatus(NamedTuple):
    source: Source
    names: NameStatus
    is_unstamped: bool
    frozen_for: int  # now; 0 unless longer than `max_gap`
    longest_freeze: int
    is_fixture: bool
    is_too_fast: bool
