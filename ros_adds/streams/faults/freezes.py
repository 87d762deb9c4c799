"""A tracker that has lost the body, and sends its last pose or a message's defaults instead."""

import math
from bisect import bisect_right
from collections import deque
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ros_adds.geometry.matrices import Floats, lengths
from ros_adds.geometry.pose import IDENTITY, Distance, Pose, apart
from ros_adds.streams.faults import EMPTY, Batch
from ros_adds.timing import BREAK, NEVER, SECOND

_MOTION = 1e-6  # real motion or noise always steps further; a settling simulation does not
_JUMP_TO_ZEROS, _JUMP_ON_WAKING = 0.02, 0.05
_ROUNDINGS = (1e-3, 1e-4, 1e-5)  # metres
_LONG_AGO, _LATELY = SECOND // 5, SECOND // 30  # poses that show whether a stream was moving
_TRAVEL, _TURN = 0.001, math.radians(1)
_NOISE = Distance(0.0002, math.radians(0.05))
_REPEATS_FOR_A_REST, _MOST_REPEATS = 5, 500_000
_IDENTITY = np.array(IDENTITY)


@dataclass
class _Stop:
    """A pose that stopped dead. It was a real rest if the stream leaves it without a jump."""

    since: int
    pose: Pose
    frame: str
    last_step: Distance
    was_moving: bool  # by more than noise
    repeats: deque[int] = field(default_factory=lambda: deque(maxlen=_MOST_REPEATS))  # their times

    @property
    def duration(self) -> int:
        return self.repeats[-1] - self.since

    def is_left_smoothly(self, first: Pose, second: Pose) -> bool:
        steps = apart(self.pose, first), self.last_step, apart(first, second), _NOISE
        is_smooth = all(own <= 2 * max(others) for own, *others in zip(*steps, strict=True))
        return is_smooth and len(self.repeats) >= _REPEATS_FOR_A_REST

    def samples(self) -> Batch:
        return Batch.of([(time, self.pose, self.frame) for time in self.repeats])


class FreezeFilter:
    """A pose that repeats to the bit is frozen, unless rounding or a gentle stop explains it.

    Repeats that turn out to have been a rest are given out again, after later samples.
    """

    def __init__(self, *, drop_repeats: bool) -> None:
        self.revoked: list[tuple[int, int]] = []  # from and to when it was lost after all
        self._stop: _Stop | None = None
        self._longest_freeze = 0
        self._rests = False  # it has come to a real rest from full motion, as exact kinematics do
        self._drop_repeats = drop_repeats
        self._recent = EMPTY  # the latest distinct poses, each at the time when it first came
        self._repeated_at = NEVER
        self._flickers = False  # it has returned to an earlier pose, as only a rounded one does

    @property
    def frozen_for(self) -> int:
        """Nanoseconds, by now."""
        return self._stop.duration if self._stop and not self._rests else 0

    @property
    def longest_freeze(self) -> int:
        return max(self._longest_freeze, self.frozen_for)

    @property
    def never_changed(self) -> bool:
        return len(self._recent) == 1

    @property
    def changed_at(self) -> int:
        """When the pose last differed from the one before; `NEVER` if it has not."""
        return int(self._recent.times[-1]) if len(self._recent) > 1 else NEVER

    def mend(self, batch: Batch) -> Batch:
        if self._drop_repeats:
            batch = batch.hiding(self._defaults(batch))
        seen, known = np.flatnonzero(batch.is_seen), len(self._recent)
        if not len(seen):
            return batch
        track = self._recent + batch[seen]
        is_new = np.concatenate([[True], ~_same(track.poses[1:], track.poses[:-1])])
        firsts = np.flatnonzero(is_new)
        distinct, frozen, rests = track[firsts], list[int](), list[Batch]()
        if self._drop_repeats and len(distinct) < len(track):
            self._flickers |= bool(_same(distinct.poses[2:], distinct.poses[:-2]).any())
            ends = np.append(firsts[1:], len(track))
            for k in np.flatnonzero(ends - firsts > 1).tolist():
                rests += self._leave_stop(distinct, k)
                repeats = range(firsts[k] + 1, ends[k])
                frozen += [seen[n - known] for n in self._frozen(distinct, k, track, repeats)]
        rests += self._leave_stop(distinct, len(distinct))
        if known < 2 <= len(distinct):
            self._note_waking(distinct)
        oldest = min(
            bisect_right(distinct.times, distinct.times[-1] - _LONG_AGO) - 1, len(distinct) - 2
        )
        self._recent = distinct[max(oldest, 0) :]
        return Batch.joined([batch.hiding(frozen), *rests])

    def _defaults(self, batch: Batch) -> NDArray[np.intp]:
        """No body jumps to the exact identity."""
        if not (found := np.flatnonzero((batch.poses == _IDENTITY).all(axis=1))).size:
            return found
        is_real = batch.is_seen
        is_real[found] = False
        before = self._recent.poses[-1:] if self._recent else [_IDENTITY]
        last_real = np.concatenate([before, batch.poses[is_real]])[np.cumsum(is_real)[found]]
        return found[lengths(last_real[:, :3]) > _JUMP_TO_ZEROS]

    def _frozen(self, distinct: Batch, k: int, track: Batch, repeats: range) -> list[int]:
        """Those of the repeats of the kth distinct pose that are a lost body."""
        since = distinct.times[k]
        later = [n for n in repeats if 0 < track.times[n] - since < BREAK]
        if later and k == 0:
            self._repeated_at = track.times[later[-1]]
        if later and k and not (self._stop and self._stop.since == since):
            if not self._stopped_dead(distinct, k):
                return []
            pose, earlier = (
                distinct.pose(k),
                max(bisect_right(distinct.times, since - _LONG_AGO, hi=k) - 1, 0),
            )
            way = apart(distinct.pose(earlier), pose)
            was_moving = way.metres > 3 * _TRAVEL or way.radians > _TURN
            self._stop = _Stop(
                since, pose, distinct.frames[k], apart(distinct.pose(k - 1), pose), was_moving
            )
        if not (later and k and self._stop):
            return []
        self._stop.repeats += track.times[later].tolist()
        return [] if self._rests else later

    def _leave_stop(self, distinct: Batch, until: int) -> list[Batch]:
        """Decide on the open stop, if the distinct poses up to that one show how it was left."""
        if not (stop := self._stop):
            return []
        after = np.flatnonzero(distinct.times[: until + 1] > stop.since)[:2]
        if len(after) < (2 if until == len(distinct) else 1):
            return []
        self._stop, were_kept = None, self._rests
        if stop.is_left_smoothly(distinct.pose(after[0]), distinct.pose(after[-1])):
            self._rests |= stop.was_moving and stop.duration > _LONG_AGO
            return [] if were_kept else [stop.samples()]
        self._longest_freeze = max(self._longest_freeze, stop.duration)
        if were_kept:
            self.revoked.append((stop.since + 1, stop.repeats[-1] + 1))
        return []

    def _note_waking(self, distinct: Batch) -> None:
        """What passed for a fixture jumps away: the tracker has only now found the body."""
        (start, end), first = distinct.times[:2], distinct.pose(0)
        jump = _JUMP_TO_ZEROS if first == IDENTITY else _JUMP_ON_WAKING
        if 0 < end - self._repeated_at <= SECOND // 10 and apart(first, distinct.pose(1))[0] > jump:
            self.revoked.append((start, end))
            self._longest_freeze = max(self._longest_freeze, end - start)

    def _stopped_dead(self, distinct: Batch, k: int) -> bool:
        time, pose = distinct.times[k], distinct.pose(k)
        step = apart(distinct.pose(k - 1), pose)
        if max(step.metres, step.radians / 2) <= _MOTION:
            return False
        rounding = next((each for each in _ROUNDINGS if _is_rounded(pose, each)), 0.0)
        if not (rounding or self._flickers):
            return True
        earlier, recent = (
            max(bisect_right(distinct.times, time - ago, hi=k) - 1, 0)
            for ago in (_LONG_AGO, _LATELY)
        )
        way, end = apart(distinct.pose(earlier), pose), apart(distinct.pose(recent), pose)
        # At most of its earlier speed, so it was not coming to rest.
        share = 0.6 * (time - distinct.times[recent]) / max(time - distinct.times[earlier], 1)
        travels = way.metres > max(_TRAVEL, 3 * rounding)
        turns = way.radians > _TURN
        return bool(
            (travels and end.metres >= share * way.metres + rounding)
            or (turns and end.radians >= share * way.radians + 2 * rounding)
        )


def _same(a: Floats, b: Floats) -> NDArray[np.bool_]:
    """Equal to the bit, but for the quaternion's sign."""
    is_equal = a == b
    has_turn = is_equal[:, 3:].all(axis=1) | (a[:, 3:] == -b[:, 3:]).all(axis=1)
    return np.asarray(is_equal[:, :3].all(axis=1) & has_turn)


def _is_rounded(pose: Pose, rounding: float) -> bool:
    """Allowing for a driver that passes the values through float32."""
    return all(abs(math.remainder(x, rounding)) <= 1.2e-7 * abs(x) for x in pose[:3])
