"""What the gate and the diagnosis may know of the streams, as values.

Durations are nanoseconds, and times are the timeline's.
"""

from typing import NamedTuple

from ros_adds.streams.faults.swaps import Jump
from ros_adds.streams.plan import BodyPlan, EstimatePlan
from ros_adds.timing.steps import Step


class NameStatus(NamedTuple):
    seen: tuple[str, ...]  # names in the topic's messages, the most frequent first
    found: bool  # whether the source's own has been among them
    was_ambiguous: bool  # whether a message has ever left open which pose is meant
    is_ambiguous: bool  # whether one did so lately
    lacks_orientation: bool  # its poses have had positions only


class EstimateStatus(NamedTuple):
    names: NameStatus
    is_unstamped: bool
    frames: int  # how many it has sent
    lone_step: int  # by which its clock stepped back against the ground truth's


class BodyStatus(NamedTuple):
    names: NameStatus
    is_unstamped: bool
    whole_seconds: int  # samples that shared such a stamp with another pose
    frozen_for: int  # now; 0 unless longer than `max_gap`
    longest_freeze: int
    is_fixture: bool
    bunched: int  # samples that were moved back in time
    longest_bunch: int  # the furthest that one was moved
    swaps: int
    jumps: tuple[Jump, ...]  # the latest that were accepted as real
    clock_steps: tuple[Step, ...]  # too small for a new segment


class StreamStatus(NamedTuple):
    estimates: dict[EstimatePlan, EstimateStatus]
    bodies: dict[BodyPlan, BodyStatus]
    has_too_many_frames: bool  # on TF
    restarts: int  # of the clock


def over_all_inputs(parts: list[StreamStatus]) -> StreamStatus:
    """A source that is split over several bags is judged as a whole."""
    estimates, bodies = {}, {}
    for source in parts[0].estimates:
        own = [part.estimates[source] for part in parts]
        estimates[source] = EstimateStatus(
            _names([each.names for each in own]),
            any(each.is_unstamped for each in own),
            sum(each.frames for each in own),
            max((each.lone_step for each in own), key=abs),
        )
    for body in parts[0].bodies:
        each = [part.bodies[body] for part in parts]
        bodies[body] = BodyStatus(
            _names([one.names for one in each]),
            is_unstamped=any(one.is_unstamped for one in each),
            whole_seconds=sum(one.whole_seconds for one in each),
            frozen_for=0,
            longest_freeze=max(one.longest_freeze for one in each),
            is_fixture=any(one.is_fixture for one in each),
            bunched=sum(one.bunched for one in each),
            longest_bunch=max(one.longest_bunch for one in each),
            swaps=sum(one.swaps for one in each),
            jumps=tuple(jump for one in each for jump in one.jumps),
            clock_steps=tuple(step for one in each for step in one.clock_steps),
        )
    has_too_many_frames = any(part.has_too_many_frames for part in parts)
    return StreamStatus(estimates, bodies, has_too_many_frames, max(p.restarts for p in parts))


def _names(parts: list[NameStatus]) -> NameStatus:
    found = [each for each in parts if each.found]
    return NameStatus(
        tuple(dict.fromkeys(name for each in parts for name in each.seen)),
        bool(found),
        any(each.was_ambiguous for each in parts),
        any(each.is_ambiguous for each in parts),
        bool(found) and all(each.lacks_orientation for each in found),
    )
