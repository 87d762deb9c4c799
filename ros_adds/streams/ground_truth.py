"""One tracked body: takes its source's messages and keeps the tracker's faults out."""

from bisect import bisect
from operator import itemgetter

from ros_adds.geometry.pose import Pose, is_usable, normalised
from ros_adds.streams.faults.bunches import BunchSpreader
from ros_adds.streams.faults.calm import calm_stretches
from ros_adds.streams.faults.freezes import FreezeFilter
from ros_adds.streams.faults.swaps import SwapFilter
from ros_adds.streams.messages import Detection, Poses, Sample, Source
from ros_adds.streams.pose_buffer import Absent, PoseBuffer
from ros_adds.streams.routes import DIRECT, Route
from ros_adds.streams.selector import Selector
from ros_adds.streams.status import TruthProgress, TruthStatus
from ros_adds.streams.versions import Versions
from ros_adds.timing import NEVER, SECOND, stamp_of
from ros_adds.timing.timeline import Rank, StreamClock, Timeline

_LONGEST_BUNCH = SECOND // 50  # of waiting for more samples of it
_SAMPLES_AT_ONCE = 2048  # more would not stay in the processor's cache
_ABSENT: Pose = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


class GroundTruthStream:
    """selector → clock → bunches → freezes → swaps → buffer. Durations are nanoseconds."""

    def __init__(
        self, source: Source, buffer: PoseBuffer, max_latency: int, *, drop_repeats: bool
    ) -> None:
        self.source, self.buffer = source, buffer
        self._max_latency, self._drop_repeats = max_latency, drop_repeats
        self.still: tuple[Pose, str] | None = None  # a pose that a setting gives
        self.clear()

    def clear(self) -> None:
        """Forget all messages that have not reached the buffer."""
        self.fixed = Versions(self.still) if self.still else None  # also for a frame on /tf_static
        self._arrival: int | None = None
        self._is_indexed = False  # its frames follow from no motion, so none is a tracker's fault
        self.first = self.last = NEVER  # the times of the first and the latest message
        self._selector = Selector(self.source)
        self._swaps = SwapFilter(self.buffer.add)
        self._freezes = FreezeFilter(
            self._swaps.add, self.buffer.revoke, drop_repeats=self._drop_repeats
        )
        self._bunches = BunchSpreader(self._freezes.add)
        self._bunch_seen: tuple[int, int] | None = None  # the latest time then, and `now`
        self._clocks: list[StreamClock[Sample]] = []
        self._takes_any = False
        self._waiting: list[tuple[int, Sample]] = []  # in a recording, for the steps

    def begin(self, timeline: Timeline, route: Route = DIRECT) -> None:
        """An input begins: the node's topics, or one of several bags and files."""
        self._timeline = timeline
        self._is_recording = route is not DIRECT
        self._clock: StreamClock[Sample]
        self._clock = StreamClock(timeline, Rank.TRUTH, self._max_latency, self._add_placed)
        self._clocks.append(self._clock)
        self._bunches.restart()
        self._store = route.to_buffer(self.buffer, self.source)
        self._swaps.restart(self._store.add)

    @property
    def delay(self) -> int | None:
        """Arrival less stamp, of the latest message."""
        return None if self._arrival is None else self._arrival - stamp_of(self.last)

    def add(self, message: Poses | Sample, arrival: int | None) -> None:
        if isinstance(message, tuple):
            if self._takes_any:
                self._clock.add(message[0], arrival, message)
                return
            stamp, frame, pose = message
            message = Poses(stamp, [Detection("", frame, stamp, pose)])
        only_one = not message.are_transforms or self.source.name is None
        found = self._selector.pick(message, only_one)
        self._takes_any = self._selector.takes_any
        if self._selector.is_unclear:
            return
        self._is_indexed = message.index is not None
        for each in found:
            self._clock.add(each.stamp, arrival, (each.stamp, each.frame, each.pose))
        if not found and not message.are_transforms and message.stamp:
            self._clock.add(message.stamp, arrival, (message.stamp, "", _ABSENT))

    def add_rows(self, samples: list[Sample]) -> None:
        """Many rows of a file."""
        times = self._takes_any and self._clock.pass_by(list(map(itemgetter(0), samples)))
        if not times:
            for sample in samples:
                self.add(sample, None)
            return
        self._waiting += zip(times[:-1], samples, strict=False)
        self._add_placed(times[-1], None, samples[-1])

    def add_static(self, message: Poses, arrival: int | None) -> None:
        for each in self._selector.pick(message):
            if is_usable(each.pose):
                sample = normalised(each.pose), each.frame
                self.fixed = self.fixed or Versions(sample)
                self.fixed.add(self._timeline.time_at(arrival), sample)

    def stand_still(self, message: Poses, _arrival: int | None) -> None:
        self.still = message.detections[0].pose, ""
        self.fixed = Versions(self.still)

    def expire(self, now: int) -> None:
        """Let a bunch go once it has stopped growing. `now` times the wait."""
        if not self._bunches.bunch:
            return
        if self._bunch_seen is None or self._bunch_seen[0] != self.last:
            self._bunch_seen = self.last, now
        elif now - self._bunch_seen[1] > _LONGEST_BUNCH:
            self._bunches.flush()

    def flush(self) -> None:
        """The input has ended, so nothing is held back any longer."""
        self._clock.flush()
        self._mend_waiting()
        self._bunches.flush()
        self._swaps.flush()

    def forget_names(self) -> None:
        self._selector, self._takes_any = Selector(self.source), False

    def at(self, time: int) -> tuple[Pose, str] | Absent:
        return self.fixed.at(time) if self.fixed else self.buffer.at(time)

    def present(self) -> Pose | None:
        """Where the body was last seen; None after a jump that may or may not be real."""
        if self.fixed:
            return self.fixed.newest[0]
        return None if self._swaps.is_holding else self.buffer.latest()

    def progress(self) -> TruthProgress:
        buffer = self.buffer
        valid = buffer.times[-1] if buffer.times else None
        count, period = buffer.valid_count, self._bunches.period
        return TruthProgress(bool(self.fixed), count, buffer.first, valid, period)

    def status(self) -> TruthStatus:
        freezes, max_gap = self._freezes, self.buffer.max_gap
        return TruthStatus(
            self.source,
            self._selector.status(),
            is_unstamped=any(clock.is_unstamped for clock in self._clocks),
            whole_seconds=self._bunches.whole_seconds,
            frozen_for=freezes.frozen_for if freezes.frozen_for > max_gap else 0,
            longest_freeze=freezes.longest_freeze if freezes.longest_freeze > max_gap else 0,
            is_fixture=freezes.never_changed and self.last - self.first >= SECOND,
            is_too_fast=self.buffer.is_too_fast,
            bunched=self._bunches.moved,
            longest_bunch=self._bunches.largest_move,
            swaps=self._swaps.swaps,
        )

    def _add_placed(self, time: int, arrival: int | None, sample: Sample) -> None:
        if self.first == NEVER:
            self.first = time
        self.last, self._arrival = time, arrival
        if not self._is_recording:
            self._mend(time, sample)
            return
        self._waiting.append((time, sample))
        if len(self._waiting) >= _SAMPLES_AT_ONCE:
            self._mend_waiting()

    def _mend(self, time: int, sample: Sample) -> None:
        _, frame, pose = sample
        sink = self._store.add if self._is_indexed else self._bunches.add
        sink(time, pose if is_usable(pose) else None, frame)

    def _mend_waiting(self) -> None:
        """Calm stretches pass the steps by, which then go on as if another input began."""
        waiting, self._waiting, done = self._waiting, [], 0
        times, samples = (list(map(itemgetter(k), waiting)) for k in range(2))
        frames, poses = (list(map(itemgetter(k), samples)) for k in (1, 2))
        for calm in calm_stretches(times, poses, self._bunches.period):
            while done < calm.stop and (done < calm.start or not self._is_settled(times[done])):
                self._mend(*waiting[done])
                done += 1
            if done == calm.stop:
                continue
            while done < calm.stop:
                part = slice(done, done := bisect(times, times[done] + SECOND, done, calm.stop))
                self._store.extend(times[part], poses[part], frames[part])
            self._bunches.restart()
            self._freezes.resume(times[done - 1], poses[done - 2], poses[done - 1])
            self._swaps.restart(self._store.add)
        for time, sample in waiting[done:]:
            self._mend(time, sample)

    def _is_settled(self, time: int) -> bool:
        """Whether the steps hold nothing back, and have seen nothing later than this time."""
        return self._bunches.is_settled(time) and not self._swaps.is_holding
