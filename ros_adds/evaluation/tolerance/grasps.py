"""The grasps that were tried on one object, and how well a rule foretells them."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ros_adds.geometry.matrices import Floats

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Grasps:
    offsets: Floats  # KxSx6, as `grasp_offsets` gives them
    worked: Flags
    correct: Flags  # by the run's deciding metric
    by_adds: Flags  # accepted by ADD-S alone
    by_default: Flags  # accepted without a tolerance
    diameter: float
    is_free: Flags  # for each of the six directions, whether a continuous symmetry turns in it

    def __len__(self) -> int:
        return len(self.worked)

    def part(self, chosen: Flags | NDArray[np.intp]) -> "Grasps":
        names = ("offsets", "worked", "correct", "by_adds", "by_default")
        return replace(self, **{name: getattr(self, name)[chosen] for name in names})


class Tally(NamedTuple):
    accepted: int
    both: int  # accepted and working
    working: int

    @classmethod
    def of(cls, accepted: Flags, worked: Flags) -> "Tally":
        return cls(int(accepted.sum()), int((accepted & worked).sum()), int(worked.sum()))

    def reaches(self, success: float) -> bool:
        return self.accepted > 0 and self.both >= success * self.accepted
