"""A tracker that has lost the body, and sends its last pose or a message's defaults instead."""

import math
from collections import deque
from collections.abc import Callable

from ros_adds.geometry.pose import IDENTITY, Pose, apart, same
from ros_adds.streams.pose_buffer import SampleSink
from ros_adds.timing import BREAK, NEVER, SECOND

_MOTION = 1e-6  # real motion or noise always steps further; a settling simulation does not
_JUMP_TO_ZEROS, _JUMP_ON_WAKING = 0.02, 0.05
_ROUNDINGS = (1e-3, 1e-4, 1e-5)  # metres
_MARK_PERIOD, _MARKS = SECOND // 40, 9  # poses that show whether a rounded stream was moving
MEMORY = 2 * _MARKS * _MARK_PERIOD  # older samples have no bearing on a decision
_TRAVEL, _TURN = 0.001, math.radians(1)


class FreezeFilter:
    """A pose that repeats to the bit is frozen, unless rounding or a gentle stop explains it."""

    def __init__(
        self, sink: SampleSink, revoke: Callable[[int, int], None], *, drop_repeats: bool
    ) -> None:
        """`revoke` gets two times, between which samples that went to `sink` were frozen."""
        self._revoke, self._repeated_at = revoke, NEVER
        self.frozen_for = self.longest_freeze = 0  # nanoseconds
        self._sink, self._drop_repeats = sink, drop_repeats
        # The latest distinct poses, and when the newer first came.
        self._pose: Pose | None = None
        self._before: Pose | None = None
        self._time = NEVER
        self._marks: deque[tuple[int, Pose]] = deque(maxlen=_MARKS)
        self._next_mark = NEVER
        self._is_frozen: bool | None = None
        self._flickers = False  # it has returned to an earlier pose, as only a rounded one does

    @property
    def never_changed(self) -> bool:
        return self._pose is not None and self._before is None

    def add(self, time: int, pose: Pose | None, frame: str) -> None:
        last = self._pose
        if pose is None:
            pass
        elif last is not None and pose[0] == last[0] and same(pose, last):
            if self._drop_repeats and self._time < time < self._time + BREAK:
                pose = None if self._repeat_is_frozen(time, last) else pose
                self._repeated_at = time
        elif (
            not pose[0]
            and pose == IDENTITY
            and last is not None
            and math.hypot(*last[:3]) > _JUMP_TO_ZEROS
        ):
            pose = None if self._drop_repeats else pose  # no body jumps to the exact identity
        else:
            if self._before is None and last is not None and self._wakes_up(time, last, pose):
                self.longest_freeze = time - self._time
                self._revoke(self._time, time)
            if pose == self._before and time > self._time:
                self._flickers = True
            self._before, self._pose, self._time = last, pose, time
            self._is_frozen, self.frozen_for = None, 0
            if time >= self._next_mark:
                self._marks.append((time, pose))
                self._next_mark = time + _MARK_PERIOD
        self._sink(time, pose, frame)

    def resume(self, time: int, before: Pose, pose: Pose) -> None:
        """Samples that all differed have passed by, of which these were the last two."""
        self._before, self._pose, self._time = before, pose, time

    def _wakes_up(self, time: int, first: Pose, pose: Pose) -> bool:
        """What passed for a fixture jumps away: the tracker has only now found the body."""
        jump = _JUMP_TO_ZEROS if first == IDENTITY else _JUMP_ON_WAKING
        return 0 < time - self._repeated_at <= SECOND // 10 and apart(first, pose).metres > jump

    def _repeat_is_frozen(self, time: int, pose: Pose) -> bool:
        if self._is_frozen is None:
            self._is_frozen = self._before is not None and self._stopped_dead(self._before, pose)
        if self._is_frozen:
            self.frozen_for = time - self._time
            self.longest_freeze = max(self.longest_freeze, self.frozen_for)
        return self._is_frozen

    def _stopped_dead(self, before: Pose, pose: Pose) -> bool:
        step = apart(before, pose)
        if max(step.metres, step.radians / 2) <= _MOTION:
            return False
        rounding = next((each for each in _ROUNDINGS if _is_rounded(pose, each)), 0.0)
        if not (rounding or self._flickers):
            return True
        if len(self._marks) < 2:
            return False
        (long_ago, earlier), (lately, recent) = self._marks[0], self._marks[-2]
        way, end = apart(earlier, pose), apart(recent, pose)
        # At most of its earlier speed, so it was not coming to rest.
        share = 0.6 * (self._time - lately) / max(self._time - long_ago, 1)
        travels = (
            way.metres > max(_TRAVEL, 3 * rounding) and end.metres >= share * way.metres + rounding
        )
        return travels or (
            way.radians > _TURN and end.radians >= share * way.radians + 2 * rounding
        )


def _is_rounded(pose: Pose, rounding: float) -> bool:
    """Allowing for a driver that passes the values through float32."""
    return all(abs(math.remainder(x, rounding)) <= 1.2e-7 * abs(x) for x in pose[:3])
