"""The segments of one input: the stretches between two restarts of its clock."""

from dataclasses import dataclass
from enum import IntEnum

from ros_adds.timing import FALL, NEVER, SEGMENT


class Rank(IntEnum):
    """Only the highest rank that has spoken can start a segment, and a link never does."""

    LINK = 0  # of TF, which may be on any clock; also depth images
    ESTIMATES = 1
    TRUTH = 2


@dataclass
class Segment:
    """Stamps are on the ground truth's clock."""

    first: int
    first_arrival: int | None
    last: int | None = None  # once it has ended
    fallen: int = 0  # the sum of all steps back before it


class Position:
    """How far one stream has come."""

    def __init__(self, rank: Rank) -> None:
        self.rank = rank
        self.stamp = NEVER  # the newest that was accepted, on the ground truth's clock
        self.arrival: int | None = None  # of that stamp


class Timeline:
    """The segments of one input: the node's topics, a bag or a file."""

    def __init__(self) -> None:
        self.segment = 0
        self.segments: list[Segment] = []
        self.leader = Position(Rank.LINK)  # the stream that tells what time it is
        self.has_unstamped = False  # whether the time of receipt has stood in for any stamp
        self._clock = Position(Rank.TRUTH)
        self._clock_segment = 0

    def time_at(self, arrival: int | None) -> int:
        """For a message whose own stamp says nothing, such as a static transform."""
        leader = self.leader
        later = 0 if arrival is None or leader.arrival is None else arrival - leader.arrival
        return self.segment * SEGMENT + leader.stamp + max(later, 0)

    def follow_clock(self, stamp: int) -> None:
        """Take a message of /clock, where even the smallest step back is a restart."""
        clock = self._clock
        # A player's clock may jump back before its first message, and the stamps may tell first.
        if stamp < clock.stamp and self.segments and self._clock_segment == self.segment:
            self.restart(clock, stamp, stamp, last=clock.stamp)
        if stamp < clock.stamp or stamp <= self.leader.stamp + FALL or not self.segment:
            self._clock_segment = self.segment
        clock.stamp = clock.arrival = stamp

    def lead(self, stream: Position) -> None:
        if stream.rank > self.leader.rank:
            fallen = self.segments.pop().fallen if self.segments else 0
            self.segments.append(Segment(stream.stamp, stream.arrival, fallen=fallen))
        self.leader = stream

    def restart(self, stream: Position, first: int, arrival: int | None, last: int) -> None:
        ended = self.segments[-1]
        ended.last = last
        self.segments.append(Segment(first, arrival, fallen=ended.fallen + last - first))
        self.segment += 1
        self.leader = stream
