"""One object's judged frames as columns, in stretches that have little to do with each other."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ros_adds.evaluation.rows import is_moving
from ros_adds.evaluation.totals import MOST_LABELS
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

    def __init__(self, columns: Mapping[str, Floats], labels: Sequence[str] = ()) -> None:
        """`labels` has the text for each number in the column `label`."""
        self._labels = list(labels)
        self.columns, self.correct = columns, columns["correct"]
        # Time without its gaps and restarts.
        steps = np.diff(columns["stamp_ns"], prepend=columns["stamp_ns"][:1]) / SECOND
        seconds = np.cumsum(steps.clip(0, _STRETCH[0]))
        duration = seconds[-1] if len(seconds) else 0
        length = max(np.clip(duration / _STRETCHES[0], *_STRETCH), duration / _STRETCHES[1])
        self.stretch = (seconds / length).astype(int)
        self.scene = np.zeros(len(seconds), int)  # of each frame, where a few recordings are pooled

    def __getitem__(self, name: str) -> Floats:
        return self.columns[name]

    @property
    def label_names(self) -> list[str]:
        return [name for name in self._labels if name][:MOST_LABELS]

    def group(self, kind: str, name: str) -> NDArray[np.bool_]:
        """The frames with that `label`, or with that `motion`: resting or moving."""
        if kind == "label":
            if name not in self._labels:
                return np.zeros(len(self.correct), bool)
            return np.asarray(self["label"] == self._labels.index(name))
        moves = np.asarray(is_moving(self["speed_m_s"], self["turn_deg_s"]))
        return moves if name == "moving" else ~moves & np.isfinite(self["speed_m_s"])

    def poses(self, names: list[str], rows: NDArray[np.bool_] | slice = slice(None)) -> Floats:
        return np.column_stack([self.columns[name][rows] for name in names])
