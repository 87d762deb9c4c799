"""How sure a share of frames is, given that neighbouring frames resemble each other."""

import math
from collections.abc import Sequence

import numpy as np

_BLOCKS_KEPT = 1024
_STRETCHES = (10, 30)
_Z = 2.26  # Student's 95% for ten stretches
_FRAMES_ALIKE = 30  # assumed where all frames have one outcome


class Outcomes:
    """Correct and wrong frames in their order, in blocks that grow so that memory does not."""

    def __init__(self) -> None:
        self._blocks: list[int] = []  # how many are correct in each
        self._size, self._filled, self._correct = 1, 0, 0

    def add(self, is_correct: bool) -> None:
        self._filled += 1
        self._correct += is_correct
        if self._filled == self._size:
            self._blocks.append(self._correct)
            self._filled = self._correct = 0
            if len(blocks := self._blocks) == _BLOCKS_KEPT:
                self._blocks = [a + b for a, b in zip(blocks[::2], blocks[1::2], strict=True)]
                self._size *= 2

    def deviation(self) -> float:
        """Of the number of correct frames."""
        return count_deviation(self._blocks)


def count_deviation(counts: Sequence[float] | np.ndarray) -> float:
    """Of a sum, from how much it varies between stretches."""
    if len(counts) < 2:
        return 0.0
    centred, variances = np.subtract(counts, np.mean(counts)), []
    for wanted in _STRETCHES:
        count = min(wanted, len(counts))
        sums = np.add.reduceat(centred, np.arange(count) * len(counts) // count)
        variances.append(float(np.sum(sums**2)) * count / (count - 1))
    return math.sqrt(max(variances))


def interval(objects: Sequence[Outcomes]) -> list[float] | None:
    correct = sum(sum(each._blocks) + each._correct for each in objects)
    frames = sum(len(each._blocks) * each._size + each._filled for each in objects)
    return wilson(correct, frames, sum(each.deviation() for each in objects))


def wilson(correct: float, frames: float, deviation: float) -> list[float] | None:
    """Wilson's, for as many independent frames as would give that deviation of `correct`."""
    if not frames:
        return None
    share = correct / frames
    worth = _STRETCHES[0] + frames / _FRAMES_ALIKE
    if 0 < share < 1 and deviation > 0:
        worth = share * (1 - share) * (frames / deviation) ** 2
    pull = _Z**2 / min(worth, frames)
    middle = (share + pull / 2) / (1 + pull)
    reach = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return [min(max(middle - reach, 0.0), share), max(min(middle + reach, 1.0), share)]
