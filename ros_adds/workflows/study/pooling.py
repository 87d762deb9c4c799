"""One object's frames from several recordings, as one history."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from ros_adds.evaluation.findings.history import History
from ros_adds.geometry.matrices import Floats
from ros_adds.workflows.study.digest import Digest

_ENOUGH_RECORDINGS = 12  # with fewer votes, no dependence can be clear


class _Columns(Mapping[str, Floats]):
    """Each is fetched when it is needed, and not kept."""

    def __init__(self, parts: Sequence[Digest]) -> None:
        self._parts = parts
        self.labels = list(dict.fromkeys(name for part in parts for name in part.label_names))

    def __getitem__(self, name: str) -> Floats:
        return np.concatenate(
            [self._labels_of(p) if name == "label" else p.column(name) for p in self._parts]
        )

    def __iter__(self) -> Iterator[str]:
        return iter(self._parts[0].column_names)

    def __len__(self) -> int:
        return len(self._parts[0].column_names)

    def _labels_of(self, part: Digest) -> Floats:
        """Each run has its own numbering."""
        numbers = {name: number for number, name in enumerate(self.labels)}
        common = np.array([*(numbers[name] for name in part.label_names), np.nan])
        return np.asarray(common[np.nan_to_num(part.column("label"), nan=-1).astype(int)])


def pooled(parts: Sequence[Digest]) -> History:
    """Each recording has one vote; if they are few, each of their stretches has."""
    columns = _Columns(parts)
    history = History(columns, columns.labels)
    sizes = [part.cells["recall", ""].frames for part in parts]
    recording = np.arange(len(parts)).repeat(sizes)
    if len(parts) >= _ENOUGH_RECORDINGS:
        history.stretch = recording
    elif len(parts) > 1:
        history.stretch, history.scene = history.stretch + recording, recording
    return history
