"""One tracked body: takes its source's messages and keeps the tracker's faults out."""

import math
from itertools import pairwise

from ros_adds.geometry.pose import IDENTITY, Pose, is_usable, normalised, same
from ros_adds.streams.messages import Poses, Source
from ros_adds.streams.pose_buffer import Absent, PoseBuffer, Spans
from ros_adds.streams.selector import Selector
from ros_adds.streams.stamps import ZeroStamps
from ros_adds.streams.status import TruthProgress, TruthStatus

_MOTION = 1e-6  # real motion or noise always steps further; a settling simulation does not
_JUMP_TO_ZEROS = 0.02


class GroundTruthStream:
    def __init__(self, source: Source, spans: Spans, *, drop_repeats: bool) -> None:
        self.source = source
        self.selector = Selector(source)
        self.buffer = PoseBuffer(spans)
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

    def progress(self) -> TruthProgress:
        gaps = [later - earlier for earlier, later in pairwise(self.buffer.stamps[-4:])]
        period = min(gaps) if len(gaps) == 3 else None
        return TruthProgress(bool(self.fixed), self.valid_count, self.buffer.newest, period)

    def status(self) -> TruthStatus:
        max_gap = self.buffer.spans.max_gap
        never_changed = self._last is not None and self._before_last is None
        return TruthStatus(
            self.source,
            self.selector.status(),
            is_unstamped=self.zero_stamps.replaced,
            frozen_for=self.frozen_for if self.frozen_for > max_gap else 0,
            longest_freeze=self.longest_freeze if self.longest_freeze > max_gap else 0,
            is_fixture=never_changed and not self.buffer.just_begun,
            is_too_fast=self.buffer.too_fast,
        )

    def at(self, stamp: int) -> tuple[Pose, str] | Absent:
        return self.fixed or self.buffer.at(stamp)

    def add(self, message: Poses, arrival: int | None) -> None:
        detections, is_list = message.detections, not message.are_transforms
        found = self.selector.pick(detections)
        if len(found) > 1 and (is_list or self.source.name is None):
            self.selector.refuse(detections)
            return
        if self.selector.ambiguous and self.source.name is None:
            return
        if not found and is_list and message.stamp:
            self.buffer.add(message.stamp, None, "")
        for each in found:
            frame, stamp, pose = each.frame, each.stamp, each.pose
            if not stamp or self.zero_stamps.in_a_row:
                stamp = self.zero_stamps.replace(stamp, arrival)
            if arrival is not None:
                self.delay = arrival - stamp
            if is_usable(pose) and self._is_tracked(stamp, pose):
                self.valid_count += 1
                self.buffer.add(stamp, pose, frame)
            else:
                self.buffer.add(stamp, None, frame)

    def add_static(self, message: Poses, _arrival: int | None) -> None:
        for each in self.selector.pick(message.detections):
            if is_usable(each.pose):
                self.fixed = normalised(each.pose), each.frame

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
