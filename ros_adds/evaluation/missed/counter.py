"""Counts the frames that one source owed and did not send, segment by segment."""

from collections import deque

from ros_adds.evaluation.field_of_view import FieldOfView
from ros_adds.evaluation.missed.due import DueFrames
from ros_adds.evaluation.missed.rate import FrameRate
from ros_adds.evaluation.missed.schedule import Schedule
from ros_adds.evaluation.missed.silences import Silences
from ros_adds.evaluation.pending import Waiting
from ros_adds.evaluation.rows import Frame, Withdrawal
from ros_adds.evaluation.target import Target
from ros_adds.timing import NEVER, SECOND, SEGMENT, segment_of
from ros_adds.timing.clock_offset import ClockOffset

_LONGEST_KEEP = 600 * SECOND


class MissedFrames:
    """Times are the timeline's. `now` is on the evaluator's own clock; all are nanoseconds."""

    def __init__(self, schedule: Schedule, targets: list[Target], views: list[FieldOfView]) -> None:
        offset = ClockOffset.of(targets[0].settings)
        self._schedule, self._buffers = schedule, [each.truth.body.buffer for each in targets]
        self._usual_keep = self._buffers[0].keep
        self._silences = [Silences(t, offset, v) for t, v in zip(targets, views, strict=True)]
        self._counters: dict[int, DueFrames] = {}  # by segment
        self._oldest_segment = 0
        self._excused: deque[int] = deque(maxlen=100)  # times at which silences began
        self._forgotten_at = NEVER

    def add(self, frame: Waiting) -> None:
        """Take a frame that came, with or without the object."""
        counter = self._counter(segment := segment_of(frame.estimate.time))
        is_new = counter is not None and counter.add(frame.estimate.time)
        self._schedule.note_frame(frame, is_new=is_new)
        if counter and is_new:
            self._adopt(counter, self._schedule.rate_in(segment))

    def extend(self, now: int, *, final: bool) -> None:
        """Count the silences that last, as far as the ground truth has come."""
        schedule = self._schedule
        if schedule.is_out_of_step():
            return
        present = segment_of(max(schedule.truth_time, schedule.newest_time or NEVER))
        for segment in range(self._oldest_segment, present + 1):
            counter, stretch = self._counter(segment), schedule.stretch(segment, now, final=final)
            if counter and stretch:
                if stretch.start is not None:
                    counter.begin(stretch.start)
                if final:
                    self._adopt(counter, schedule.rate_in(segment, final=True))
                counter.extend(stretch.end, stretch.patience, has_ended=stretch.has_ended)

    def settle(
        self, until: int, frame_id: str | None, *, may_wait: bool
    ) -> list[Frame | Withdrawal]:
        """The missed frames before `until`, and the withdrawal of those that came after all."""
        settled: list[Frame | Withdrawal] = []
        for counter in self._counters.values():
            for start, due in counter.changes().items():
                for silences in self._silences:
                    settled += silences.update(start, due, is_excused=start in self._excused)
        for silences in self._silences:
            settled += silences.settle(until, frame_id, final=not may_wait)
        return settled

    def forget(self, present: int) -> None:
        """Make final what lies more than `max_latency` before this time."""
        segment = segment_of(present)
        if abs(present - self._forgotten_at) < SECOND or segment not in self._counters:
            return
        self._forgotten_at, before = present, present - self._schedule.max_latency
        counter = self._counters[segment]
        counter.forget(before)
        extent = self._buffers[0].extent(segment)
        is_young = extent is not None and extent[0] > before
        self._oldest_segment = max(self._oldest_segment, segment - 1 if is_young else segment)
        for old in [each for each in self._counters if each < self._oldest_segment]:
            del self._counters[old]
        oldest = max(counter.settled_before, self._oldest_segment * SEGMENT - SEGMENT // 2)
        for silences in self._silences:  # frames from before a restart may be on their way
            silences.forget(oldest if is_young else before, oldest)

    def excuse(self) -> None:
        """The node has dropped messages, so the silence that follows is not the estimator's."""
        if (newest := self._schedule.newest_time) is not None:
            self._excused.append(newest)

    def reset(self) -> None:
        """The totals start anew, so no frame that they had is withdrawn or counted again."""
        for silences in self._silences:
            silences.forget(self._schedule.present + 1, NEVER)

    def _counter(self, segment: int) -> DueFrames | None:
        schedule = self._schedule
        if segment >= self._oldest_segment and segment not in self._counters:
            is_given = schedule.given is not None
            self._counters[segment] = DueFrames(None, schedule.miss_after, is_given=is_given)
            self._adopt(self._counters[segment], schedule.rate_in(segment))
        return self._counters.get(segment)

    def _adopt(self, counter: DueFrames, rate: FrameRate | None) -> None:
        used = counter.rate
        if rate is None or rate is used:
            return
        is_alike = used and abs(rate.step - used.step) < used.step / 200
        if not (used and is_alike and abs(rate.silence - used.silence) < used.silence / 10):
            counter.set_rate(rate)
            # A slow estimator's silence is noticed late, and the truth must still be there by then.
            for buffer in self._buffers:
                buffer.keep = max(buffer.keep, min(self._usual_keep + 3 * rate.step, _LONGEST_KEEP))
