"""Learns as the estimates come, and judges each frame as soon as it can."""

from ros_adds.evaluation.missed.due import Doubt, Due, DueFrames
from ros_adds.evaluation.missed.schedule import Schedule, Span, delay_of
from ros_adds.evaluation.pending import Waiting
from ros_adds.streams.estimates import Estimate
from ros_adds.streams.lookup import Body
from ros_adds.streams.plan import EstimatePlan
from ros_adds.timing import BREAK, FOREVER, NEVER, SECOND, SEGMENT, segment_of, stamp_of

_FAR_IN_A_ROW = 3  # estimates far from all ground truth, that show a second clock
_LONGEST_KEEP = 600 * SECOND


class LiveSchedule(Schedule):
    sees_whole_run = False

    def __init__(self, plan: EstimatePlan, truths: list[Body]) -> None:
        super().__init__(plan, truths)
        self._counters: dict[int, DueFrames] = {}  # by segment
        self._heard: dict[int, Span] = {}  # the estimator, by segment
        self._oldest_segment = 0
        self._first_time: int | None = None
        self._newest: Waiting | None = None  # the frame that came with the newest time
        self._latest: Estimate | None = None  # to arrive
        self._far = 0  # estimates in a row that lay far from all ground truth
        self._usual_keep, self._past_doubt = truths[0].buffer.keep, Doubt()

    def admit(self, waiting: Waiting) -> None:
        self._note_example(estimate := waiting.estimate)
        extent = self._tracked(segment_of(estimate.time))
        is_far = extent is not None and abs(estimate.time - extent.end) > self.max_latency
        self._latest, self._far = estimate, self._far + 1 if is_far else 0
        if not (is_far or estimate.is_wild):
            self.confirm(waiting)

    def confirm(self, waiting: Waiting) -> None:
        time, newest = waiting.estimate.time, self.newest_time
        if counter := self._counter_of(segment := segment_of(time)):
            counter.add(time, delay_of(waiting.estimate))
        if newest is None or time > newest:
            if newest is not None and time - newest < BREAK:
                self._note_silence(time - newest)
            self._newest, self.newest_time = waiting, time
            self._heard[segment] = Span(self._heard.get(segment, (time,))[0], time)
        if self._first_time is None:
            self._first_time = time

    def due(self, now: int, *, final: bool) -> Due:
        due: Due = {}
        present = segment_of(max(self.truth_time, self.newest_time or NEVER))
        for segment in range(self._oldest_segment, present + 1):
            counter, extent = self._counter_of(segment), self._extent(segment, now)
            if counter is None:
                continue
            if final:
                counter.review()
            due |= counter.changes()
            if extent and not self._is_out_of_step():
                # The node starts first, so the silence at its start counts only at a given rate.
                spoke = self._first_time
                if self.given or (spoke is not None and segment_of(spoke) < segment):
                    counter.begin(extent.start)
                counter.extend(extent.end, self.patience, has_ended=final or segment < present)
                due |= counter.changes()
            self.pace = counter.usual_pace or self.pace
        if final:
            self._sum_doubts()
        return due

    def forget(self, present: int) -> int:
        segment, before = segment_of(present), present - self.max_latency
        if counter := self._counters.get(segment):
            counter.forget(before)
        extent = self._truths[0].buffer.extent(segment)
        is_young = extent is not None and extent[0] > before
        self._oldest_segment = max(self._oldest_segment, segment - 1 if is_young else segment)
        for old in [each for each in self._counters if each < self._oldest_segment]:
            self._past_doubt = self._past_doubt.plus(self._counters.pop(old).doubt())
        self._heard = {k: each for k, each in self._heard.items() if k >= segment - 1}
        self._sum_doubts()
        # A slow estimator's silence is noticed late, and the truth must still be there by then.
        keep = min(self._usual_keep + self.patience - self.miss_after, _LONGEST_KEEP)
        for each in self._truths:
            each.buffer.keep = max(each.buffer.keep, keep)
        # Frames from before a restart may be on their way.
        return self._oldest_segment * SEGMENT - SEGMENT // 2 if is_young else before

    def spans(self) -> list[Span]:
        present = segment_of(max(self.truth_time, self.newest_time or NEVER))
        latest = self._latest  # which may lie far past a ground truth that has stopped
        is_sound = latest and not latest.is_wild and self.clock_difference() is None
        spans = []
        for segment in range(max(self._oldest_segment - 1, 0), present + 1):
            times = [*(self._tracked(segment) or ()), *self._heard.get(segment, ())]
            if latest and is_sound and times and min(times) < latest.time < min(times) + BREAK:
                times.append(latest.time)
            if times:
                spans.append(Span(min(times), max(times)))
        return spans

    def horizon(self, now: int) -> tuple[int, bool]:
        return FOREVER, True

    def clock_difference(self) -> int | None:
        latest, newest = self._latest, self.truth_time
        if latest is None or newest == NEVER or self._far < _FAR_IN_A_ROW:
            return None
        # A tracker that has stopped leaves its stamps behind too, so times of arrival are compared.
        behind = stamp_of(newest) - stamp_of(latest.time) if latest.lag is None else latest.lag
        return behind if abs(behind) > self.max_latency else None

    def is_too_late(self, time: int) -> bool:
        extent = self._truths[0].buffer.extent(segment_of(time)) if self._far else None
        return extent is not None and time < extent[1] - self.max_latency

    def _is_out_of_step(self) -> bool:
        """An estimator that is on another clock, or later than `max_latency`, is not silent."""
        if self._far < 2 or self._latest is None:
            return False
        return self._latest.time < self.present or self.clock_difference() is not None

    def _counter_of(self, segment: int) -> DueFrames | None:
        if self.given != 0 and segment >= self._oldest_segment and segment not in self._counters:
            self._counters[segment] = self._counter()
        return self._counters.get(segment)

    def _tracked(self, segment: int) -> Span | None:
        """From when to when there has been ground truth."""
        extents = [extent for each in self._truths if (extent := each.buffer.extent(segment))]
        return Span(min(e[0] for e in extents), max(e[1] for e in extents)) if extents else None

    def _extent(self, segment: int, now: int) -> Span | None:
        """In which frames are due so far."""
        extent, heard, newest = self._tracked(segment), self._heard.get(segment), self._newest
        if newest and segment_of(newest.estimate.time) != segment:
            heard = None
        if self._truths[0].fixed:  # which has no stamps, so time passes as the node's own does
            extent = heard and newest and Span(heard.start, heard.end + now - newest.received)
        if extent is None:
            return None
        if heard and self._initial_silence is None and heard.start == self._first_time:
            self._initial_silence = max(heard.start - extent.start, 0)
        end = extent.end - self._on_its_way(newest and newest.estimate.lag)
        if heard:
            self._note_silence(end - heard.end)
        return Span(extent.start, end)

    def _sum_doubts(self) -> None:
        self.doubt = self._past_doubt
        for counter in self._counters.values():
            self.doubt = self.doubt.plus(counter.doubt())
