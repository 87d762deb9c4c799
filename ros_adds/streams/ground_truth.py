"""One tracked body: takes its source's messages and keeps the tracker's faults out."""

import math

from ros_adds.geometry.pose import IDENTITY, Pose, is_usable, normalised, same
from ros_adds.streams.messages import POSES, Message, Source
from ros_adds.streams.pose_buffer import Absent, History, Spans
from ros_adds.streams.selector import Selector
from ros_adds.streams.stamps import ZeroStamps

_MOTION = 1e-6  # real motion or noise always steps further; a settling simulation does not
_JUMP_TO_ZEROS = 0.02


class Tracker:
    def __init__(self, source: Source, spans: Spans, *, drop_repeats: bool) -> None:
        self.selector = Selector(source)
        self.history = History(spans)
        self.zero_stamps = ZeroStamps()
        self.fixed: tuple[Pose, str] | None = None  # for a frame on /tf_static
        self.valid_count = 0
        self.delay: int | None = None  # arrival less stamp, of the latest message
        self.frozen_for = 0
        self.longest_freeze = 0
        self._drop_repeats = drop_repeats
        self._last: Pose | None = None
        self._before_last: Pose | None = None
        self._last_stamp = 0

    @property
    def never_changed(self) -> bool:
        return self._last is not None and self._before_last is None

    def at(self, stamp: int) -> tuple[Pose, str] | Absent:
        return self.fixed or self.history.at(stamp)

    def add(self, message: Message, arrival: int | None) -> None:
        kind, stamp, sightings = message
        found = self.selector.pick(sightings)
        if len(found) > 1 and (kind == POSES or self.selector.source.name is None):
            self.selector.refuse(sightings)
            return
        if self.selector.ambiguous and self.selector.source.name is None:
            return
        if not found and kind == POSES and stamp:
            self.history.add(stamp, None, "")
        for _, frame, stamp, pose, _ in found:
            if not stamp or self.zero_stamps.in_a_row:
                stamp = self.zero_stamps.mend(stamp, arrival)
            if arrival is not None:
                self.delay = arrival - stamp
            if is_usable(pose) and self._is_tracked(stamp, pose):
                self.valid_count += 1
                self.history.add(stamp, pose, frame)
            else:
                self.history.add(stamp, None, frame)

    def add_static(self, message: Message, _arrival: int | None) -> None:
        for _, frame, _, pose, _ in self.selector.pick(message[2]):
            if is_usable(pose):
                self.fixed = normalised(pose), frame

    def _is_tracked(self, stamp: int, pose: Pose) -> bool:
        last = self._last
        if last is not None and pose[0] == last[0] and same(pose, last):
            if not self._drop_repeats or stamp == self._last_stamp or not self._stepped_to(last):
                return True
            self.frozen_for = stamp - self._last_stamp
            self.longest_freeze = max(self.longest_freeze, self.frozen_for)
            return False
        # A message left at its defaults holds the identity, which a body does not jump to.
        zeroed = pose == IDENTITY and last is not None and math.hypot(*last[:3]) > _JUMP_TO_ZEROS
        if zeroed and self._drop_repeats:
            return False
        self._before_last, self._last, self._last_stamp, self.frozen_for = last, pose, stamp, 0
        return True

    def _stepped_to(self, last: Pose) -> bool:
        before = self._before_last
        if before is None:
            return False
        turned = min(math.dist(before[3:], [sign * q for q in last[3:]]) for sign in (1, -1))
        return max(math.dist(before[:3], last[:3]), turned) > _MOTION
