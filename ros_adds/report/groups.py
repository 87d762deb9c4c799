"""The tables of recall by motion and by label."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ros_adds.evaluation.totals import Figures, Group
from ros_adds.formats.results.reading import Run

_MOST_OBJECTS = 6  # that get a column


class GroupTable(NamedTuple):
    kind: str
    names: list[str]  # of the rows
    runs: dict[str, dict[str, Group]]
    objects: dict[str, dict[str, Group]]  # of a lone run


def group_tables(runs: Sequence[Run]) -> Iterator[GroupTable]:
    """A kind with one group never varied, and gets none."""
    objects = runs[0].summary["objects"]
    has_columns = len(runs) == 1 and 1 < len(objects) <= _MOST_OBJECTS
    for kind in ("motion", "label"):
        by_run = {run.label: _groups(run.summary["overall"], kind) for run in runs}
        names = list(dict.fromkeys(name for groups in by_run.values() for name in groups))
        if len(names) > 1:
            by_object = {name: _groups(own, kind) for name, own in objects.items() if has_columns}
            yield GroupTable(kind, names, by_run, by_object)


def _groups(figures: Figures, kind: str) -> dict[str, Group]:
    return figures["by_motion"] if kind == "motion" else figures["by_label"]
