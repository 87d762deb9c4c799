"""Gives every message its time: the one owner of segments, wild stamps and stamps left at zero."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from operator import sub
from typing import Any, Generic, NamedTuple, TypeVar

from ros_adds import limits
from ros_adds.timing import FALL, NEVER, SECOND, SEGMENT
from ros_adds.timing.clock_offset import ClockOffset

_LEAP = 3 * SECOND // 20  # a stamp further ahead than this, and than usual, needs support
_EARLIEST = -FALL
_SLACK = SECOND  # by which two clocks may disagree on a duration
_LONGEST_SILENCE = 3600 * SECOND  # two stamps further apart do not support each other
_STAMPS_FOR_A_FALL = 3
_WAIT_FOR_SUPPORT = SECOND // 5

Item = TypeVar("Item")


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


class _Held(NamedTuple):
    stamp: int
    arrival: int | None
    item: Any


class StreamClock(Position, Generic[Item]):
    """Places one stream's messages on the timeline, in the order in which they came.

    A stamp that leaps ahead or falls back is held until later ones bear it out. If they do not, it
    is wild: it goes to `doubt` in place of `accept`, and changes nothing else.
    """

    def __init__(
        self,
        timeline: Timeline,
        rank: Rank,
        max_latency: int,
        accept: Callable[[int, int | None, Item], None],
        doubt: Callable[[int, int | None, Item], None] = lambda time, arrival, item: None,
        offset: ClockOffset | None = None,
    ) -> None:
        """Both callbacks get a time, an arrival and the item. `offset` applies to each stamp."""
        super().__init__(rank)
        self.is_unstamped = False
        self.lone_step = 0  # how far its clock stepped back against the ground truth's
        self._timeline, self._max_latency, self._offset = timeline, max_latency, offset
        self._accept, self._doubt = accept, doubt
        self._segment = self._base = 0
        self._gap = 0  # before the newest stamp
        self._lag = 0  # behind the leader
        self._lag_changed: int | None = NEVER  # the leader's stamp at a sudden change of it
        self._zeros = 0  # in a row
        self._held: list[_Held] = []
        self._held_in = 0  # the timeline's segment at the time
        self._held_since: int | None = None

    def add(self, stamp: int, arrival: int | None, item: Item) -> None:
        # One zero is a real stamp. From the second in a row on, the time of receipt counts.
        self._zeros = 0 if stamp else self._zeros + 1
        if self._zeros > 1 and arrival:
            stamp = arrival
            self.is_unstamped = self._timeline.has_unstamped = True
        if self._offset is not None:
            stamp = self._offset.to_truth(stamp)
        is_steady = not self._held and self._segment == self._timeline.segment
        if is_steady and _EARLIEST <= stamp - self.stamp <= _LEAP:
            self._take(stamp, arrival, item)
        else:
            self._place(_Held(stamp, arrival, item))

    def pass_by(self, stamps: list[int]) -> list[int] | None:
        """The times of many stamps that came without arrivals, if there is nothing to decide.

        Otherwise it gives None, and each is for `add`.
        """
        gaps = list(map(sub, stamps, [self.stamp, *stamps]))
        is_alone = self._timeline.leader is self and self._segment == self._timeline.segment
        if self._held or self._offset or not (is_alone and self.stamp > 0):
            return None
        if not 0 < min(gaps) <= max(gaps) <= _LEAP:
            return None
        self.stamp, self.arrival, self._gap, self._zeros = stamps[-1], None, gaps[-1], 0
        return [self._base + stamp for stamp in stamps] if self._base else stamps

    def expire(self, now: int) -> None:
        """Stop waiting for stamps that would bear the held ones out. `now` times the wait."""
        self._review_held()
        if not self._held:
            return
        if self._held_since is None:
            self._held_since = now
        limit = self._max_latency if self._has_fallen() else _WAIT_FOR_SUPPORT
        if now - self._held_since > limit:
            self.flush()

    def flush(self) -> None:
        """Decide on what is held, as if nothing more came."""
        self._review_held()
        is_lone_truth = self.rank is not Rank.ESTIMATES and not self._has_fallen()
        if self.stamp == NEVER or is_lone_truth:  # nothing speaks against it, or it does no harm
            self._take_held()
        else:
            self._doubt_held()

    def _place(self, new: _Held) -> None:
        self._review_held()
        if self._segment != self._timeline.segment:
            self._follow(new.stamp)
        if not self._held:
            if self._is_plausible(new):
                self._take(*new)
            else:
                self._held, self._held_in = [new], self._timeline.segment
        elif self._has_fallen():
            self._after_fall(new)
        else:
            self._after_leap(new)

    def _review_held(self) -> None:
        """A restart may explain them."""
        if self._held and self._held_in != self._timeline.segment:
            for each in self._release():
                self._place(each)

    def _follow(self, stamp: int) -> None:
        """Join the newest segment, unless this stamp was still on its way in the one before."""
        timeline = self._timeline
        if self.stamp == NEVER:
            self._enter(timeline.segment)
            return
        if self._segment > timeline.segment:
            if timeline.segments:  # a link had counted restarts by itself, for want of a leader
                self._enter(timeline.segment)
            return
        own, newest = timeline.segments[self._segment], timeline.segments[-1]
        assert own.last is not None
        step = newest.fallen - own.fallen
        lag = timeline.leader.stamp - stamp
        # How far the stream's lag would have changed, if its clock stepped too and if it did not.
        if_stepped, if_not = abs(lag - self._lag), abs(lag + step - self._lag)
        is_overdue = timeline.leader.stamp - newest.first > self._max_latency
        if min(if_stepped, if_not) > self._max_latency and not is_overdue:
            return  # a wild stamp tells nothing
        if if_stepped <= if_not or is_overdue or stamp > own.last + _SLACK:
            if if_not < FALL < min(if_stepped, abs(step)):
                self.lone_step = -step
            self._enter(timeline.segment)

    def _is_plausible(self, new: _Held) -> bool:
        leader, step = self._timeline.leader, new.stamp - self.stamp
        if step < -FALL:
            return False
        if self.stamp == NEVER:
            is_timely = new.arrival is not None and abs(new.stamp - new.arrival) < _LEAP
            return is_timely or -self._max_latency <= new.stamp - leader.stamp <= _LEAP
        if step <= max(_LEAP, 3 * self._gap // 2) or new.stamp <= leader.stamp + _LEAP:
            return True
        return (waited := _between(self.arrival, new.arrival)) is not None and (
            step <= min(waited + _LEAP, _LONGEST_SILENCE)
        )

    def _after_leap(self, new: _Held) -> None:
        held = self._held[-1]
        step, waited = new.stamp - held.stamp, _between(held.arrival, new.arrival)
        if step == 0 and len(self._held) < limits.MESSAGE_RATE:  # a copy is no support
            self._held.append(new)
            return
        longest = _LONGEST_SILENCE if waited is None else max(waited + _SLACK, 3 * self._gap)
        if not -_LEAP <= step <= min(longest, _LONGEST_SILENCE):
            self._doubt_held()
            if self.stamp == NEVER and step < self._max_latency:  # a slow stream, played fast
                self._gap = step
        else:
            if self._is_clock_leap(self._held[0]):
                self._restart()
            self._take_held()
        self._place(new)

    def _is_clock_leap(self, held: _Held) -> bool:
        """Without moving ground truth, nothing else would tell it from a long silence."""
        if self.rank is not Rank.ESTIMATES or self._timeline.leader is not self:
            return False
        step, waited = held.stamp - self.stamp, _between(self.arrival, held.arrival)
        return waited is not None and step > min(waited + self._max_latency, _LONGEST_SILENCE)

    def _after_fall(self, new: _Held) -> None:
        held, timeline = self._held, self._timeline
        step = new.stamp - held[-1].stamp
        is_still_back = new.stamp < self.stamp - FALL and step < self._max_latency
        if step < -FALL or not (is_still_back or step <= max(FALL, 3 * self._gap // 2)):
            self._doubt_held()
            self._place(new)
            return
        held.append(new)
        is_full = len(held) >= limits.MESSAGE_RATE
        if len({each.stamp for each in held[-100:]}) < _STAMPS_FOR_A_FALL:
            if is_full:
                self._doubt_held()
        elif self.rank >= timeline.leader.rank:
            self._restart()
            self._take_held()
        elif is_full or new.stamp - held[0].stamp > self._leaders_delay():
            # The ground truth has had the time to step back too, and has not.
            self.lone_step = self.stamp - held[0].stamp
            self._enter(self._segment)
            self._take_held()

    def _restart(self) -> None:
        first = self._held[0]
        if self.rank is not Rank.LINK and self._segment == self._timeline.segment:
            self._timeline.restart(self, first.stamp, first.arrival, last=self.stamp)
        self._enter(self._segment + 1)

    def _enter(self, segment: int) -> None:
        self._segment, self._base, self.stamp = segment, segment * SEGMENT, NEVER

    def _take(self, stamp: int, arrival: int | None, item: Item) -> None:
        if stamp > self.stamp:
            gap = stamp - self.stamp
            self._gap = gap if gap <= _SLACK else min(gap, max(3 * self._gap, _SLACK))
            self.stamp, self.arrival = stamp, arrival
            leader = self._timeline.leader
            if leader is not self and self._segment == self._timeline.segment:
                lag = leader.stamp - stamp
                self._note_lag(lag, leader.stamp)
                is_rival = self.rank and self.rank >= leader.rank
                if is_rival and (self.rank > leader.rank or lag < -_SLACK):
                    self._timeline.lead(self)
                    self._lag = 0
        self._accept(self._base + stamp, arrival, item)

    def _note_lag(self, lag: int, leader: int) -> None:
        """A sudden change counts once it lasts: it may be a step that the leader is yet to show."""
        if leader == NEVER:
            return
        if self._lag_changed is None:
            self._lag_changed = leader
        if abs(lag - self._lag) < FALL or leader - self._lag_changed > self._leaders_delay():
            self._lag, self._lag_changed = lag, None

    def _leaders_delay(self) -> int:
        """After this long, the leader has shown any step of the clocks that this stream has."""
        return min(max(-self._lag, 0), self._max_latency) + _SLACK

    def _has_fallen(self) -> bool:
        return bool(self._held) and self._held[0].stamp < self.stamp

    def _take_held(self) -> None:
        for each in self._release():
            self._take(*each)

    def _doubt_held(self) -> None:
        for stamp, arrival, item in self._release():
            self._doubt(self._base + stamp, arrival, item)

    def _release(self) -> list[_Held]:
        held, self._held, self._held_since = self._held, [], None
        return held


def _between(earlier: int | None, later: int | None) -> int | None:
    return None if earlier is None or later is None else later - earlier
