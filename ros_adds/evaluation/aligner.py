"""Holds one source's estimates until their ground truth is known, then makes their rows."""

from bisect import insort
from collections import OrderedDict, deque
from operator import attrgetter

from ros_adds import limits
from ros_adds.evaluation.pairing import Estimate, pair
from ros_adds.evaluation.rows import MISSED, NO_GROUND_TRUTH, UNMATCHED, Row
from ros_adds.evaluation.silences import Silences
from ros_adds.evaluation.target import Target
from ros_adds.geometry.pose import SECOND, Pose, is_usable, nanoseconds
from ros_adds.streams.lookup import Lack
from ros_adds.streams.messages import POSES, Message, Sighting, Source
from ros_adds.streams.selector import Selector
from ros_adds.streams.stamps import ZeroStamps

_WAIT_FOR_PATH = 2 * SECOND  # enough to discover /tf_static
_WAIT_FOR_IMAGE = SECOND // 2
_WAIT_FOR_OTHER_INSTANCES = SECOND // 4


class Aligner:
    """`targets` are the objects that share the source: several for instances of one class.

    `hold` delays every verdict, so that a recording's rows come in stamp order; it is 0 live.
    """

    def __init__(self, source: Source, targets: list[Target], hold: int) -> None:
        settings = targets[0].settings
        self.targets = targets
        self.selector = Selector(source)
        self.zero_stamps = ZeroStamps()
        self.silences = Silences(targets, hold)
        self.cadence = self.silences.cadence
        self.offset = nanoseconds(settings.time_offset)
        self.segment = 0
        self.count = 0
        self.first: Estimate | None = None
        self.newest: Estimate | None = None  # the latest to arrive
        self.strays_in_a_row = 0  # estimates that lay far from all ground truth
        self.pending: list[Estimate] = []
        self._hold = hold
        self._max_latency = nanoseconds(settings.max_latency)
        self._frame = settings.estimate_frame
        self._spans = targets[0].truth.body.history.spans
        self._fallen: list[Estimate] = []  # from before a restart that is yet to be confirmed
        self._judged: OrderedDict[int, None] = OrderedDict()
        self._last_frame: str | None = self._frame
        self._due: deque[tuple[int, Target, int]] = deque()  # time, whose, and since when known
        self._rows: list[Row] = []

    def add(self, message: Message, arrival: int | None, now: int) -> None:
        kind, stamp, sightings = message
        found = self.selector.pick(sightings)
        if kind == POSES:
            self._admit(stamp, found, arrival, now)
            return
        for own_stamp in dict.fromkeys(each[2] for each in found):
            self._admit(own_stamp, [each for each in found if each[2] == own_stamp], arrival, now)

    def collect(self, now: int, *, final: bool = False) -> list[Row]:
        """The rows that can be settled now; with `final`, nothing more will come."""
        settled = 0
        surplus = len(self.pending) - limits.MESSAGE_RATE * (self._hold // SECOND + 1)
        for estimate in self.pending:
            if self._hold and not final and now - self._hold < estimate.time <= now + self._hold:
                break
            if not self._judge(estimate, now, final or settled < surplus):
                break
            settled += 1
        del self.pending[:settled]
        self._expire(now, final)
        self._count_silence(now, final)
        rows, self._rows = self._rows, []
        return rows

    def restart(self, now: int) -> list[Row]:
        """Settle the old segment. Call it before the histories are cleared."""
        fallen, self._fallen = self._fallen, []
        rows = self.collect(now, final=True)
        self.segment += 1
        self.cadence.restart()
        self._judged.clear()
        self.newest, self.strays_in_a_row = None, 0
        self.pending = sorted(fallen, key=attrgetter("time"))
        return rows

    def _admit(self, stamp: int, found: list[Sighting], arrival: int | None, now: int) -> None:
        stamp = self.zero_stamps.mend(stamp, arrival)
        if self.zero_stamps.in_a_row == 2 and stamp and self.cadence.last == self.offset:
            self.cadence.restart()  # the first zero was no real stamp after all
        poses = [each for each in found if is_usable(each[3])]
        if len(poses) > 1:
            poses.sort(key=lambda each: -each[4])
        delay = None if arrival is None else arrival - stamp
        estimate = self.newest = Estimate(stamp + self.offset, stamp, poses, delay, now)
        self.first = self.first or estimate
        self.count += 1
        newest, last = self.silences.truth_newest, self.cadence.last
        stray = newest is not None and abs(estimate.time - newest) > self._max_latency + self._hold
        self.strays_in_a_row = self.strays_in_a_row + 1 if stray else 0
        if self.selector.ambiguous:
            estimate.verdict = UNMATCHED
        elif last is not None and estimate.time < last - self._spans.rewind:
            self._fallen.append(estimate)
            return
        elif stray and newest is not None and estimate.time < newest:
            estimate.verdict = NO_GROUND_TRUTH
        if not stray and (last is None or estimate.time > last):
            self.silences.hear(estimate)
        insort(self.pending, estimate, key=attrgetter("time"))

    def _judge(self, estimate: Estimate, now: int, forced: bool) -> bool:
        """Make the estimate's rows, unless something that it needs may still come."""
        if estimate.verdict or estimate.time in self._judged:
            self._leave_out(estimate, estimate.verdict or UNMATCHED)
            return True
        counted = estimate.poses[: len(self.targets)]
        frames = [self._frame or each[1] for each in counted]
        truths = [self._truths(target, estimate.time, frames) for target in self.targets]
        if not forced and self._is_worth_waiting(estimate, truths, now):
            return False
        # Silences are judged in this frame, so one stray frame name must not replace a good one.
        if frames and (self._last_frame is None or truths[0][0] is not Lack.PATH):
            self._last_frame = frames[0]
        self._advance(estimate, now)
        self._rows += pair(estimate, self.segment, self.targets, frames, truths)
        return True

    def _truths(self, target: Target, time: int, frames: list[str]) -> list[Pose | Lack]:
        if len(frames) < 2:
            return [target.truth.at(time, frames[0] if frames else self._last_frame)]
        in_frame = {frame: target.truth.at(time, frame) for frame in set(frames)}
        return [in_frame[frame] for frame in frames]

    def _is_worth_waiting(
        self, estimate: Estimate, truths: list[list[Pose | Lack]], now: int
    ) -> bool:
        waited = now - estimate.received - self._hold
        awaited = [t.awaits for own in truths for t in own[:1] if isinstance(t, Lack)]
        if "sample" in awaited:
            # One instance whose tracker has gone silent must not hold up the others.
            others_ready = len(awaited) < len(truths)
            return waited < (_WAIT_FOR_OTHER_INSTANCES if others_ready else self._max_latency)
        if "path" in awaited:
            return waited < _WAIT_FOR_PATH
        camera = self.targets[0].camera
        return camera is not None and waited < _WAIT_FOR_IMAGE and camera.is_behind(estimate.stamp)

    def _advance(self, estimate: Estimate, now: int) -> None:
        """Count the frames that were due before this one, and remember its stamp."""
        is_unstamped = not estimate.stamp and self.zero_stamps.replaced
        if is_unstamped or (due := self.silences.before(estimate.time)) is None:
            return
        self._miss(due, now)
        judged, oldest = self._judged, estimate.time - self._spans.rewind
        judged[estimate.time] = None
        while next(iter(judged)) < oldest or len(judged) > limits.MESSAGE_RATE:
            judged.popitem(last=False)

    def _expire(self, now: int, final: bool) -> None:
        """Give up on strays, which the queue's head would never reach."""
        deadline = now - self._max_latency - self._hold
        while len(self.pending) > 1 and self.pending[-1].received < deadline:
            self._leave_out(self.pending.pop(), NO_GROUND_TRUTH)
        expired = sum(final or each.received < deadline for each in self._fallen)
        expired = max(expired, len(self._fallen) - limits.MESSAGE_RATE)
        for estimate in self._fallen[:expired]:
            self._leave_out(estimate, NO_GROUND_TRUTH)
        del self._fallen[:expired]

    def _count_silence(self, now: int, final: bool) -> None:
        # An estimator that is on another clock, or later than max_latency, is not silent.
        is_astray = (
            self.newest is not None
            and self.strays_in_a_row > 1
            and (self.newest.verdict or self.silences.initial is None)
        )
        if not (is_astray or self.selector.ambiguous):
            ends = [estimate.time for estimate in self.pending[:1]]
            ends += [now - self._hold] if self._hold and not final else []
            self._miss(self.silences.so_far(self.newest, now, ends), now)
        self._settle_due(now, final=final)

    def _miss(self, due: range, now: int) -> None:
        if due:
            self._due.extend((time, target, now) for time in due for target in self.targets)
            self._settle_due(now, final=False)

    def _settle_due(self, now: int, *, final: bool) -> None:
        """A due frame is missed if it had ground truth, which a slow link may be yet to show."""
        while self._due:
            time, target, since = self._due[0]
            truth = target.truth.at(time, self._last_frame)
            if not isinstance(truth, Lack):
                row = Row(time - self.offset, self.segment, target.name, MISSED, silent=True)
                self._rows.append(row)
            elif (
                truth.awaits == "sample"
                and not final
                and now - since + self._hold < self._max_latency
            ):
                return
            self._due.popleft()

    def _leave_out(self, estimate: Estimate, status: str) -> None:
        targets = self.targets if status != UNMATCHED else self.targets[:1]
        statuses = [status] * len(targets) + [UNMATCHED] * (len(estimate.poses) - len(targets))
        self._rows += [
            estimate.row(self.segment, targets[index if index < len(targets) else 0], each)
            for index, each in enumerate(statuses)
        ]
