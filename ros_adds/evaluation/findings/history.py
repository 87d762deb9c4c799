"""One object's judged frames as columns, in stretches that have little to do with each other."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ros_adds.geometry.matrices import Floats
from ros_adds.timing import SECOND

TRUTH, ESTIMATE = (
    [f"{side}_{a}" for a in ("x", "y", "z", "qx", "qy", "qz", "qw")]
    for side in ("truth", "estimate")
)
_STRETCH = (2.5, 5.0)  # seconds, at least and usually
_STRETCHES = (24, 80)  # wanted, and at most


class Series(NamedTuple):
    """The frames of one recording, as far as a comparison needs them."""

    times: Floats  # only their order matters
    values: Floats  # from 0 to 1: whether each is correct, or its share of the AUC
    scales: tuple[float, float] = (1.0, 1.0)  # of its mean, by the lowest and highest reading


class History:
    """The columns are those of frames.csv, with NaN for a value that does not exist."""

    def __init__(self, columns: Mapping[str, Floats]) -> None:
        self.columns, self.correct = columns, columns["correct"]
        # Time without its gaps and restarts.
        steps = np.diff(columns["stamp_ns"], prepend=columns["stamp_ns"][:1]) / SECOND
        seconds = np.cumsum(steps.clip(0, _STRETCH[0]))
        duration = seconds[-1] if len(seconds) else 0
        length = max(np.clip(duration / _STRETCHES[0], *_STRETCH), duration / _STRETCHES[1])
        self.stretch = (seconds / length).astype(int)

    def __getitem__(self, name: str) -> Floats:
        return self.columns[name]

    def poses(self, names: list[str]) -> Floats:
        return np.column_stack([self.columns[name] for name in names])
