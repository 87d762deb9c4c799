"""How sure a share of frames is, given that neighbouring frames resemble each other.

One rule gives every such interval: a Bayesian bootstrap over stretches or recordings. Half an
observation at 0 and half at 1 stand for the failures, or successes, that happened not to be seen.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ros_adds.geometry.matrices import Floats

_BLOCKS_KEPT = 1024
_STRETCHES = (10, 100)  # the fewest and the most
_DRAWS = 4000


class Figure(NamedTuple):
    value: float
    low: float
    high: float


class Outcomes:
    """Correct and wrong frames in their order, in blocks that grow so that memory does not."""

    def __init__(self) -> None:
        self._blocks: list[int] = []  # how many are correct in each
        self._size, self._filled, self._correct = 1, 0, 0

    def add(self, flags: Sequence[bool]) -> None:
        done = 0
        while done < len(flags):
            part = flags[done : done + self._size - self._filled]
            done, self._filled = done + len(part), self._filled + len(part)
            self._correct += sum(part)
            if self._filled == self._size:
                self._blocks.append(self._correct)
                self._filled = self._correct = 0
            if len(blocks := self._blocks) == _BLOCKS_KEPT:
                self._blocks = [a + b for a, b in zip(blocks[::2], blocks[1::2], strict=True)]
                self._size *= 2

    def __len__(self) -> int:
        return len(self._blocks) * self._size + self._filled

    def stretches(self, count: int) -> Floats:
        """The frames of each, and the correct ones. The worst stretch comes first."""
        frames = np.append(np.full(len(self._blocks), self._size), self._filled)
        sums = _in_stretches(frames, np.array([*self._blocks, self._correct]), count)
        return np.asarray(sums[np.argsort(sums[:, 1] / sums[:, 0].clip(1), kind="stable")])


def interval(objects: Sequence[Outcomes]) -> list[float] | None:
    """Of all their frames. Objects may fail together, so their worst stretches count as one."""
    if not (judged := [each for each in objects if len(each)]):
        return None
    count = stretch_count(max(map(len, judged)))
    sums = np.sum([each.stretches(count) for each in judged], axis=0)
    _, low, high = mean_share(sums[:, None])
    return [low, high]


def share_of(values: Floats) -> Figure:
    """The mean of one or more frames' values from 0 to 1, which are in the order of time."""
    sums = _in_stretches(np.ones(len(values)), values, stretch_count(len(values)))
    return mean_share(sums[:, None])


def stretch_count(frames: int) -> int:
    """Ten up to a minute at 120 Hz, so that each outlasts a failure. Then more, and longer ones."""
    fewest, most = _STRETCHES
    return min(frames, most, max(round(fewest * math.sqrt(frames / 7200)), fewest))


def mean_share(sums: Floats) -> Figure:
    """The mean over objects, at 95%. `sums[unit, object]` is its frames, and their values' sum."""
    frames, values = sums[..., 0], sums[..., 1]
    value = float(np.mean(values.sum(axis=0) / frames.sum(axis=0)))
    usual = frames.sum(axis=0) / np.count_nonzero(frames, axis=0)  # the frames of an observation
    weights, at_0, at_1 = _weights(len(sums))
    drawn = (weights @ values + at_1 * usual) / (weights @ frames + (at_0 + at_1) * usual)
    low, high = np.quantile(drawn.mean(axis=1), [0.025, 0.975]).tolist()
    return Figure(value, min(low, value), max(high, value))


@lru_cache(maxsize=2)  # a long run passes through many counts, of up to megabytes each
def _weights(units: int) -> tuple[Floats, Floats, Floats]:
    """Gamma variates, which divided by their sum are Dirichlet's."""
    rng = np.random.default_rng(0)
    at_0, at_1 = rng.standard_gamma(0.5, (2, _DRAWS, 1))
    return rng.standard_exponential((_DRAWS, units)), at_0, at_1


def _in_stretches(frames: Floats, values: Floats, count: int) -> Floats:
    """Joins consecutive blocks into stretches of about equally many frames."""
    before = np.cumsum(frames) - frames
    stretch = (before * count // frames.sum()).astype(int).clip(max=count - 1)
    return np.column_stack([np.bincount(stretch, each, count) for each in (frames, values)])
