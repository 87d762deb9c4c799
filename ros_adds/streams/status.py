"""What the gate and the diagnosis may know of a stream.

Durations are nanoseconds, and times are the timeline's.
"""

from typing import NamedTuple

from ros_adds.streams.messages import Source


class NameStatus(NamedTuple):
    seen: tuple[str, ...]  # names in the topic's messages, the most frequent first
    found: bool  # whether the source's own has been among them
    was_ambiguous: bool  # whether a message has ever left open which pose is meant
    is_ambiguous: bool  # whether one did so lately
    lacks_orientation: bool  # its poses have had positions only


class EstimateStatus(NamedTuple):
    source: Source
    names: NameStatus
    is_unstamped: bool
    frames: int  # how many it has sent
    lone_step: int  # by which its clock stepped back against the ground truth's


class TruthProgress(NamedTuple):
    """How far the ground truth has come. The gate asks for this after every message."""

    is_fixed: bool  # given, or on /tf_static, so without stamps
    valid_count: int
    first: int | None  # in the newest segment
    valid: int | None  # the newest at which the body was not hidden
    period: int  # 0 until it is known


class TruthStatus(NamedTuple):
    source: Source
    names: NameStatus
    is_unstamped: bool
    whole_seconds: int  # samples that shared such a stamp with another pose
    frozen_for: int  # now; 0 unless longer than `max_gap`
    longest_freeze: int
    is_fixture: bool
    is_too_fast: bool
    bunched: int  # samples that were moved back in time
    longest_bunch: int  # the furthest that one was moved
    swaps: int
