"""A tracker that has lost the body, and sends its last pose or a message's defaults instead."""

import math
from collections import deque
from dataclasses import dataclass, field

import numpy as np

from ros_adds.compiling import compiled
from ros_adds.geometry.matrices import Floats
from ros_adds.geometry.pose import IDENTITY, Distance, Pose, apart
from ros_adds.streams.samples import NO_SAMPLES, Samples
from ros_adds.timing import NEVER, SECOND

_MOTION = 1e-6  # real motion or noise always steps further; a settling simulation does not
_JUMP_TO_ZEROS, _JUMP_ON_WAKING = 0.02, 0.05
_ROUNDINGS = (1e-3, 1e-4, 1e-5)  # metres
_LONG_AGO, _LATELY = SECOND // 5, SECOND // 30  # poses that show whether a stream was moving
_TRAVEL, _TURN = 0.001, math.radians(1)
_NOISE = Distance(0.0002, math.radians(0.05))
_REPEATS_FOR_A_REST, _MOST_REPEATS = 5, 500_000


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

    def samples(self, base: int) -> Samples:
        stamps, count = np.array([t - base for t in self.repeats], np.int64), len(self.repeats)
        return Samples(base, stamps, np.tile(self.pose, (count, 1)), [self.frame] * count)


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
        self._recent = NO_SAMPLES  # the latest distinct poses, each at the time when it first came
        self._repeated_at = NEVER
        self._has_changed = False  # in an earlier segment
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
        return len(self._recent) == 1 and not self._has_changed

    @property
    def changed_at(self) -> int:
        """When the pose last differed from the one before; `NEVER` if it has not."""
        return self._recent.time(-1) if len(self._recent) > 1 else NEVER

    def mend(self, batch: Samples) -> Samples:
        if self._drop_repeats:
            batch = batch.hiding(_defaults(self._recent.poses, batch.poses))
        hidden, known = batch.hidden(), len(self._recent)
        if len(hidden) == len(batch):
            return batch
        track = self._recent + batch.without(hidden)
        repeats = _repeats(track.poses, 1)
        distinct, frozen, rests = track.without(repeats), list[int](), list[Samples]()
        if self._drop_repeats and repeats:
            self._flickers |= bool(_repeats(distinct.poses, 2))
            seen, firsts = batch.places_without(hidden), track.places_without(repeats)
            ends, times = np.append(firsts[1:], len(track)), track.times()
            for k in np.flatnonzero(ends - firsts > 1).tolist():
                rests += self._leave_stop(distinct, k)
                own = range(firsts[k] + 1, ends[k])
                frozen += [seen[n - known] for n in self._frozen(distinct, k, times, own)]
        rests += self._leave_stop(distinct, len(distinct))
        if known < 2 <= len(distinct):
            self._note_waking(distinct)
        oldest = min(_before(distinct, len(distinct) - 1, _LONG_AGO), max(len(distinct) - 2, 0))
        self._recent = distinct[oldest:]
        return Samples.joined([batch.hiding(frozen), *rests])

    def restart(self) -> None:
        """Another segment follows, so nothing will show that an open stop was a rest."""
        if self._stop:
            self._note_freeze(self._stop)
        self._has_changed |= len(self._recent) > 1
        self._stop, self._recent, self._repeated_at = None, NO_SAMPLES, NEVER

    def _frozen(self, distinct: Samples, k: int, times: list[int], repeats: range) -> list[int]:
        """Those of the repeats of the kth distinct pose that are a lost body."""
        since = distinct.time(k)
        later = [n for n in repeats if times[n] > since]
        if later and k == 0:
            self._repeated_at = times[later[-1]]
        if later and k and not (self._stop and self._stop.since == since):
            if not self._stopped_dead(distinct, k):
                return []
            pose = distinct.pose(k)
            way = apart(distinct.pose(_before(distinct, k, _LONG_AGO)), pose)
            was_moving = way.metres > 3 * _TRAVEL or way.radians > _TURN
            self._stop = _Stop(since, pose, distinct.frames[k], _last_step(distinct, k), was_moving)
        if not (later and k and self._stop):
            return []
        self._stop.repeats += [times[n] for n in later]
        return [] if self._rests else later

    def _leave_stop(self, distinct: Samples, until: int) -> list[Samples]:
        """Decide on the open stop, if the distinct poses up to that one show how it was left."""
        if not (stop := self._stop):
            return []
        after = np.flatnonzero(distinct.stamps[: until + 1] > stop.since - distinct.base)[:2]
        if len(after) < (2 if until == len(distinct) else 1):
            return []
        self._stop, were_kept = None, self._rests
        if stop.is_left_smoothly(distinct.pose(after[0]), distinct.pose(after[-1])):
            self._rests |= stop.was_moving and stop.duration > _LONG_AGO
            return [] if were_kept else [stop.samples(distinct.base)]
        self._note_freeze(stop)
        return []

    def _note_freeze(self, stop: _Stop) -> None:
        self._longest_freeze = max(self._longest_freeze, stop.duration)
        if self._rests:  # so its repeats were given out
            self.revoked.append((stop.since + 1, stop.repeats[-1] + 1))

    def _note_waking(self, distinct: Samples) -> None:
        """What passed for a fixture jumps away: the tracker has only now found the body."""
        start, end, first = distinct.time(0), distinct.time(1), distinct.pose(0)
        jump = _JUMP_TO_ZEROS if first == IDENTITY else _JUMP_ON_WAKING
        if 0 < end - self._repeated_at <= SECOND // 10 and apart(first, distinct.pose(1))[0] > jump:
            self.revoked.append((start, end))
            self._longest_freeze = max(self._longest_freeze, end - start)

    def _stopped_dead(self, distinct: Samples, k: int) -> bool:
        time, pose = distinct.time(k), distinct.pose(k)
        step = apart(distinct.pose(k - 1), pose)
        if max(step.metres, step.radians / 2) <= _MOTION:
            return False
        rounding = next((each for each in _ROUNDINGS if _is_rounded(pose, each)), 0.0)
        if not (rounding or self._flickers):
            return True
        earlier, recent = _before(distinct, k, _LONG_AGO), _before(distinct, k, _LATELY)
        way, end = apart(distinct.pose(earlier), pose), apart(distinct.pose(recent), pose)
        # At most of its earlier speed, so it was not coming to rest.
        share = 0.6 * (time - distinct.time(recent)) / max(time - distinct.time(earlier), 1)
        travels = way.metres > max(_TRAVEL, 3 * rounding)
        turns = way.radians > _TURN
        return bool(
            (travels and end.metres >= share * way.metres + rounding)
            or (turns and end.radians >= share * way.radians + 2 * rounding)
        )


def _last_step(samples: Samples, k: int) -> Distance:
    """Of the motion up to the kth sample. A jump to it is none, and excuses no jump back."""
    last = apart(samples.pose(k - 1), samples.pose(k))
    earlier = apart(samples.pose(k - 2), samples.pose(k - 1)) if k > 1 else _NOISE
    return Distance(min(last.metres, 2 * earlier.metres), min(last.radians, 2 * earlier.radians))


def _before(samples: Samples, k: int, ago: int) -> int:
    """The last sample that is at least so much older than the kth, or else the first."""
    return max(int(samples.stamps[:k].searchsorted(samples.stamps.item(k) - ago, "right")) - 1, 0)


@compiled("(f8[:, ::1], i8)")
def _repeats(poses: Floats, step: int) -> list[int]:
    """Those that equal the pose so many rows before to the bit, but for the quaternion's sign."""
    repeats = []
    for k in range(step, len(poses)):
        is_same = is_opposite = True
        for axis in range(7):
            own, earlier = poses[k, axis], poses[k - step, axis]
            is_same &= own == earlier
            is_opposite &= own == (earlier if axis < 3 else -earlier)
        if is_same or is_opposite:
            repeats.append(k)
    return repeats


@compiled("(f8[:, ::1], f8[:, ::1])")
def _defaults(earlier: Floats, poses: Floats) -> list[int]:
    """No body jumps to the exact identity."""
    defaults = []
    is_far = False
    for k in range(-min(len(earlier), 1), len(poses)):
        x, y, z, qx, qy, qz, qw = earlier[k] if k < 0 else poses[k]
        if x == y == z == qx == qy == qz == 0 and qw == 1:
            if is_far:
                defaults.append(k)
        elif not math.isnan(x):
            is_far = x * x + y * y + z * z > _JUMP_TO_ZEROS**2
    return defaults


def _is_rounded(pose: Pose, rounding: float) -> bool:
    """Allowing for a driver that passes the values through float32."""
    return all(abs(math.remainder(x, rounding)) <= 1.2e-7 * abs(x) for x in pose[:3])
