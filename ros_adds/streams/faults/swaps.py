"""A marker swap or a tag's flip: the pose jumps in one sample, and later back."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from ros_adds import limits
from ros_adds.compiling import compiled
from ros_adds.geometry.matrices import Floats
from ros_adds.geometry.pose import IDENTITY, Distance, Pose, apart, compose, normalised, relative
from ros_adds.streams.samples import NO_SAMPLES, Samples
from ros_adds.timing import BREAK, SECOND

_LONGEST = 11 * SECOND // 10
_METRES, _RADIANS = 0.1, math.radians(15)  # a jump goes this far beyond what motion explains
_SPEED, _SPIN = 1.0, math.radians(90)  # a second: what a body may gain from one sample to the next
_LEAST_COSINE = math.cos(_RADIANS / 2)


class Jump(NamedTuple):
    time: int
    motion: Pose  # in the body's frame
    shift: tuple[float, ...]  # in the tracker's

    def cancels(self, earlier: "Jump") -> bool:
        """As swapped markers do within the body, or another body's place in the room."""
        both = compose(earlier.motion, self.motion)
        x, y, z = np.add(earlier.shift, self.shift).tolist()
        shifted = (x, y, z, *both[3:])
        left = min(_size(IDENTITY, both), _size(IDENTITY, shifted))
        return self.time - earlier.time < BREAK and left < _size(IDENTITY, earlier.motion) / 4


class _Excursion(NamedTuple):
    """From a jump that has not come back yet."""

    start: int  # the first sample after that jump
    pace: Distance  # a second, before it
    first_jump: Pose
    all_jumps: Pose


class SwapFilter:
    """Holds back what follows a jump for a second. If it returns later, that stretch is revoked."""

    def __init__(self, *, may_teleport: bool) -> None:
        self.swaps = 0
        self.accepted: deque[Jump] = deque(maxlen=100)  # that have not returned
        self.revoked: list[tuple[int, int]] = []
        self._may_teleport = may_teleport
        self.held = NO_SAMPLES
        self._before = NO_SAMPLES  # the newest valid sample that is not held
        self._pace = Distance(0.0, 0.0)  # a second, of the latest step up to it that was no jump

    def mend(self, new: Samples, *, flush: bool) -> Samples:
        batch, known = self._before + self.held + new, len(self._before)
        if not (track := batch.without(faulty := batch.hidden_or_out_of_order())):
            return batch
        swapped, excursion = self._follow(track)
        self.swaps += len(swapped)
        places = batch.places_without(faulty).tolist() if faulty else range(len(batch))
        batch = batch.hiding([n for a, b in swapped for n in range(places[a], places[b])])
        stop, last = len(batch), len(track) - 1
        if excursion and not flush:
            start = places[excursion.start]
            is_young = batch.time(-1) - batch.time(start) <= _LONGEST
            if is_young and stop - start <= 2 * limits.MESSAGE_RATE:
                stop, last, self._pace = start, excursion.start - 1, excursion.pace
        if excursion and stop == len(batch):
            self._accept(track, excursion)
        self.held, self._before = batch[stop:], track[last : last + 1]
        return batch[known:stop]

    def restart(self) -> None:
        """Another segment follows, and nothing is held."""
        self._before, self._pace = NO_SAMPLES, Distance(0.0, 0.0)

    def _follow(self, track: Samples) -> tuple[list[tuple[int, int]], _Excursion | None]:
        """The stretches from a jump to its return, and the jump that has not returned."""
        swapped, excursion = [], None
        latest, latest_jump = 0, IDENTITY
        for k in _long_steps(track.poses):
            if excursion and track.time(k) - track.time(excursion.start) > _LONGEST:
                self._accept(track, excursion)
                excursion = None
            if k - 1 > latest:
                self._pace = _pace(track, k - 1)
            if not _is_jump(track, k, self._pace):
                continue
            jump = relative(normalised(track.pose(k - 1)), normalised(track.pose(k)))
            if excursion is None:
                if not self._ends_long_swap(_jump(track, k, jump)):
                    excursion = _Excursion(k, self._pace, jump, jump)
            else:
                # The body may have moved meanwhile, and then only the jumps cancel.
                excursion = excursion._replace(all_jumps=compose(excursion.all_jumps, jump))
                origin = track.pose(excursion.start - 1)
                left = min(_size(IDENTITY, excursion.all_jumps), _size(origin, track.pose(k)))
                if left < _size(IDENTITY, excursion.first_jump) / 2:
                    swapped.append((excursion.start, k))
                    excursion = None
                elif latest == k - 1 and _size(latest_jump, jump) < 1:  # fast, steady motion
                    self._pace, excursion = _pace(track, k), None
            latest, latest_jump = k, jump
        if len(track) - 1 > latest:
            self._pace = _pace(track, len(track) - 1)
        return swapped, excursion

    def _accept(self, track: Samples, excursion: _Excursion) -> None:
        self.accepted.append(_jump(track, excursion.start, excursion.all_jumps))

    def _ends_long_swap(self, jump: Jump) -> bool:
        if self._may_teleport or not (self.accepted and jump.cancels(self.accepted[-1])):
            return False
        self.revoked.append((self.accepted.pop().time, jump.time))
        self.swaps += 1
        return True


def _jump(track: Samples, k: int, motion: Pose) -> Jump:
    return Jump(
        track.time(k), motion, tuple((track.poses[k, :3] - track.poses[k - 1, :3]).tolist())
    )


@compiled("(f8[:, ::1],)")
def _long_steps(poses: Floats) -> list[int]:
    """The samples that lie further from the one before than any that is no jump need to."""
    steps = []
    for k in range(1, len(poses)):
        shift = product = size = size_before = 0.0
        for axis in range(3):
            shift += (poses[k, axis] - poses[k - 1, axis]) ** 2
        for axis in range(3, 7):
            own, before = poses[k, axis], poses[k - 1, axis]
            product, size, size_before = (
                product + own * before,
                size + own**2,
                size_before + before**2,
            )
        if shift >= _METRES**2 or product**2 <= _LEAST_COSINE**2 * size * size_before:
            steps.append(k)
    return steps


def _pace(track: Samples, k: int) -> Distance:
    metres, radians = apart(track.pose(k - 1), track.pose(k))
    seconds = (track.time(k) - track.time(k - 1)) / SECOND
    return Distance(metres / seconds, radians / seconds)


def _is_jump(track: Samples, k: int, usual: Distance) -> bool:
    step = apart(track.pose(k - 1), track.pose(k))
    seconds = (track.time(k) - track.time(k - 1)) / SECOND
    return (
        step.metres > _METRES + (3 * usual.metres + _SPEED) * seconds
        or step.radians > _RADIANS + (3 * usual.radians + _SPIN) * seconds
    )


def _size(a: Pose, b: Pose) -> float:
    step = apart(a, b)
    return max(step.metres / _METRES, step.radians / _RADIANS)
