"""Places one stream's stamps on the timeline: wild stamps, zero stamps and steps of its clock."""

from enum import Enum, auto
from typing import NamedTuple

from ros_adds import limits
from ros_adds.timing import FALL, NEVER, SECOND, SEGMENT
from ros_adds.timing.clock_offset import ClockOffset
from ros_adds.timing.timeline import Position, Rank, Timeline

_LEAP = 3 * SECOND // 20  # a stamp further ahead than this, and than usual, needs support
_SLACK = SECOND  # by which two clocks may disagree on a duration
_LONGEST_SILENCE = 3600 * SECOND  # two stamps further apart do not support each other
_STAMPS_FOR_A_FALL = 3
_WAIT_FOR_SUPPORT = SECOND // 5
_LARGEST = 2**63 - 1


class Placed(NamedTuple):
    """Messages that came one after another. The time of each is `base` plus its stamp."""

    base: int
    stamps: list[int]  # on the ground truth's clock
    arrivals: list[int | None]
    is_wild: bool


class _State(Enum):
    STEADY = auto()
    LEAPT = auto()  # a stamp lies far ahead, or is the first; one more near it bears it out
    FELL = auto()  # a stamp lies far back; a few more near it show that the clock was set back


class _Held(NamedTuple):
    stamp: int
    arrival: int | None


class StreamClock(Position):
    """Places one stream's messages on the timeline, in the order in which they came.

    A stamp that leaps ahead or falls back is held until later ones bear it out. If they do not, it
    is wild: it is given out as such, and changes nothing else. All are given out in turn.
    """

    def __init__(
        self,
        timeline: Timeline,
        rank: Rank,
        max_latency: int,
        offset: ClockOffset | None = None,
    ) -> None:
        super().__init__(rank)
        self.is_unstamped = False
        self.lone_step = 0  # how far its clock stepped back against the ground truth's
        self._timeline, self._max_latency, self._offset = timeline, max_latency, offset
        self._state = _State.STEADY
        self._placed: list[Placed] = []
        self._stamps: list[int] = []  # that were accepted after those
        self._arrivals: list[int | None] = []
        self._latest: tuple[int, int | None] = NEVER, None  # of those
        self._segment = self._base = 0
        self._gap = 0  # before the newest stamp
        self._lag = 0  # behind the leader
        self._lag_changed: int | None = NEVER  # the leader's stamp at a sudden change of it
        self._zeros = 0  # in a row
        self._held: list[_Held] = []
        self._held_in = 0  # the timeline's segment at the time
        self._held_since: int | None = None

    @property
    def latest(self) -> tuple[int, int | None]:
        """The time and the arrival of the last message that was not wild."""
        return (self._base + self._stamps[-1], self._arrivals[-1]) if self._stamps else self._latest

    def add(self, stamp: int, arrival: int | None) -> None:
        # One zero is a real stamp. From the second in a row on, the time of receipt counts.
        self._zeros = 0 if stamp else self._zeros + 1
        if self._zeros > 1 and arrival:
            stamp = min(arrival, _LARGEST)
            self.is_unstamped = self._timeline.has_unstamped = True
        if (
            self._offset is not None
            and not -_LARGEST < (stamp := self._offset.to_truth(stamp)) < _LARGEST
        ):
            stamp = _LARGEST
        self._place(stamp, arrival)

    def take(self) -> list[Placed]:
        """What has been placed since the last call."""
        self._close_run()
        placed, self._placed = self._placed, []
        return placed

    def expire(self, now: int) -> None:
        """Stop waiting for stamps that would bear the held ones out. `now` times the wait."""
        self._review_held()
        if self._state is not _State.STEADY:
            if self._held_since is None:
                self._held_since = now
            limit = self._max_latency if self._state is _State.FELL else _WAIT_FOR_SUPPORT
            if now - self._held_since > limit:
                self.flush()

    def flush(self) -> None:
        """Decide on what is held, as if nothing more came."""
        self._review_held()
        is_lone_truth = self.rank is not Rank.ESTIMATES and self._state is _State.LEAPT
        if self.stamp == NEVER or is_lone_truth:  # nothing speaks against it, or it does no harm
            self._take_held()
        else:
            self._doubt_held()

    def _close_run(self) -> None:
        if self._stamps:
            self._latest = self.latest
            self._placed.append(Placed(self._base, self._stamps, self._arrivals, False))
            self._stamps, self._arrivals = [], []

    def _place(self, stamp: int, arrival: int | None) -> None:
        if self._held:
            self._review_held()
        if self._segment != self._timeline.segment:
            self._follow(stamp)
        if self._held:
            after = self._after_fall if self._state is _State.FELL else self._after_leap
            after(_Held(stamp, arrival))
        elif -FALL <= stamp - self.stamp <= _LEAP or self._is_explained(stamp, arrival):
            self._take(stamp, arrival)
        else:
            self._state = _State.FELL if stamp < self.stamp else _State.LEAPT
            self._held, self._held_in = [_Held(stamp, arrival)], self._timeline.segment

    def _review_held(self) -> None:
        """A restart may explain them."""
        if self._held and self._held_in != self._timeline.segment:
            for each in self._release():
                self._place(*each)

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

    def _is_explained(self, stamp: int, arrival: int | None) -> bool:
        """Whether the stream's pace, the leader or the time of arrival accounts for a leap."""
        leader, step = self._timeline.leader, stamp - self.stamp
        if step < 0:
            return False
        if self.stamp == NEVER:
            is_timely = arrival is not None and abs(stamp - arrival) < _LEAP
            return is_timely or -self._max_latency <= stamp - leader.stamp <= _LEAP
        if step <= 3 * self._gap // 2 or stamp <= leader.stamp + _LEAP:
            return True
        waited = _between(self.arrival, arrival)
        return waited is not None and step <= min(waited + _LEAP, _LONGEST_SILENCE)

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
        self._place(*new)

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
            self._place(*new)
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
        self._close_run()
        self._segment, self._base, self.stamp = segment, segment * SEGMENT, NEVER

    def _take(self, stamp: int, arrival: int | None) -> None:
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
        self._stamps.append(stamp)
        self._arrivals.append(arrival)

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

    def _take_held(self) -> None:
        for each in self._release():
            self._take(*each)

    def _doubt_held(self) -> None:
        if held := self._release():
            self._close_run()
            stamps, arrivals = [each.stamp for each in held], [each.arrival for each in held]
            self._placed.append(Placed(self._base, stamps, arrivals, True))

    def _release(self) -> list[_Held]:
        held, self._held = self._held, []
        self._state, self._held_since = _State.STEADY, None
        return held


def _between(earlier: int | None, later: int | None) -> int | None:
    return None if earlier is None or later is None else later - earlier
