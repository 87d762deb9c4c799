"""The figures of a whole run, as they stand in summary.json."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypedDict, cast

import numpy as np

from ros_adds.evaluation.intervals import Outcomes, interval
from ros_adds.evaluation.losses import Losses
from ros_adds.evaluation.rows import JUDGED, SKIPPED, Row, Status
from ros_adds.metrics.distribution import Distribution
from ros_adds.metrics.table import METRICS

FLIP_DEGREES = 30.0
UNCLEAR = 0.05  # of recall, between two readings of the stamps
MOST_LABELS = 100
_EXAMPLES_PER_OCTAVE = 16
_EXACT_IN_BOUNDED_MEMORY = 5000  # values of a column; past this, quantiles come from a histogram


Statistics = dict[str, float | None]  # mean, median, p95 and max


class _AverageRecalls(TypedDict, total=False):
    """Only `bop` adds these."""

    ar_mssd: float
    ar_mspd: float
    ar_vsd: float | None
    ar: float | None


class Group(TypedDict):
    scored: int
    missed: int
    correct: int
    recall: float | None
    graspable: float | None


class Episode(TypedDict):
    object: str
    bag: str | None  # None for files and for the node
    start_s: float
    duration_s: float
    stamp_ns: int
    segment: int


class Figures(_AverageRecalls):
    """Each further metric adds its `Statistics`, under the name of its column."""

    scored: int
    missed: int
    missed_inferred: int | None  # those of them for which no message came
    correct: int
    skipped: dict[str, int]
    coverage: float | None
    recall: float | None
    recall_interval: list[float] | None
    recall_range: list[float] | None
    absent_s: float | None
    by_label: dict[str, Group]
    by_motion: dict[str, Group]
    losses: int | None
    time_between_losses_s: float | None
    recovery_s: float | None
    episodes: list[Episode]
    precision: float | None
    graspable: float | None
    graspable_on_arrival: float | None
    auc: float | None
    auc_posecnn: float | None
    recall_2cm: float | None
    recall_5cm_5deg: float | None
    hidden_flips: int
    recalls: dict[str, float | None]
    aucs: dict[str, float | None]
    adds_m: Statistics
    translation_m: Statistics
    rotation_deg: Statistics
    latency_s: Statistics


class Unseen(NamedTuple):
    """What the rows do not show."""

    fewer: float = 0  # frames that another reading of the stamps would not count as missed
    more: float = 0  # and those that one would add
    absent_s: float = 0


_ALL_SEEN = Unseen()


class Totals:
    def __init__(self, *, is_bounded: bool = False) -> None:
        exact_up_to = _EXACT_IN_BOUNDED_MEMORY if is_bounded else math.inf
        self.counts: dict[str, int] = defaultdict(int)
        self.columns: dict[str, Distribution] = defaultdict(lambda: Distribution(exact_up_to))
        self.worst: Row | None = None
        self.losses = Losses()
        self._groups: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)  # by kind and name
        self._outcomes = [Outcomes()]  # of each object
        self._examples: dict[int, Row] = {}

    @classmethod
    def pooled(cls, parts: Sequence["Totals"]) -> "Totals":
        whole = cls()
        for part in parts:
            for key, count in part.counts.items():
                whole.counts[key] += count
            whole._outcomes += part._outcomes
            for group, counts in part._groups.items():
                whole._groups[group] += counts
        for column in {column for part in parts for column in part.columns}:
            present = (part.columns[column] for part in parts if column in part.columns)
            whole.columns[column] = Distribution.pooled(present)
        return whole

    def add(self, rows: Sequence[Row]) -> None:
        kinds = Counter([(tallied(row), row.frame.sight.motion_group, row.label) for row in rows])
        for (keys, motion, label), count in kinds.items():
            for key in keys:
                self.counts[key] += count
            has_room = len(self._groups) <= MOST_LABELS or ("label", label) in self._groups
            label = label if has_room or not label else "(others)"
            for kind, name in (("motion", motion), ("label", label)):
                if name and keys[0] in JUDGED:
                    self._groups[kind, name].update(dict.fromkeys(keys, count))
        self._outcomes[0].add([row.correct for row in rows if row.frame.status in JUDGED])
        self.columns["latency_s"].add([x for row in rows if (x := row.frame.latency) is not None])
        if scored := [row for row in rows if row.errors]:
            self._add_errors(scored)

    def _add_errors(self, rows: list[Row]) -> None:
        errors = [row.errors for row in rows]
        for column in set().union(*errors):
            self.columns[column].add([each[column] for each in errors if column in each])
        adds = [each["adds_m"] for each in errors]
        if self.worst is None or max(adds) > self.worst.errors["adds_m"]:
            self.worst = rows[adds.index(max(adds))]
        sizes = (_EXAMPLES_PER_OCTAVE * np.log2(np.clip(adds, 1e-6, 1e3))).astype(int)
        self._examples.update(zip(sizes.tolist(), rows, strict=True))

    def typical(self) -> Row | None:
        """A frame whose ADD-S is within 5% of the median."""
        median = self.columns["adds_m"].statistics()["median"] or 0.0
        examples = self._examples.values()
        return min(examples, key=lambda row: abs(row.errors["adds_m"] - median), default=None)

    def figures(self, metrics: Sequence[str], unseen: Unseen = _ALL_SEEN) -> Figures:
        counts, adds = self.counts, self.columns["adds_m"]
        missed = counts[Status.MISSED]
        judged = counts[Status.SCORED] + missed
        rows = judged + sum(counts[status] for status in SKIPPED)
        rows -= counts["surplus"] + counts[Status.OUT_OF_VIEW]
        further = {metric: METRICS[metric].column for metric in ("adds", *metrics)}
        figures: Figures = {
            "scored": counts[Status.SCORED],
            "missed": missed,
            "missed_inferred": counts["inferred"],
            "correct": counts["correct"],
            "skipped": {status.value: counts[status] for status in SKIPPED},
            "coverage": _share(judged, rows),
            "recall": _share(counts["correct"], judged),
            "recall_interval": interval(self._outcomes),
            "recall_range": recall_range(counts, unseen),
            "absent_s": round(unseen.absent_s, 3),
            "by_label": self._by("label"),
            "by_motion": dict(sorted(self._by("motion").items(), reverse=True)),
            "losses": None,  # which need times, so the summary adds them
            "time_between_losses_s": None,
            "recovery_s": None,
            "episodes": [],
            "precision": precision(counts),
            "graspable": graspable(counts),
            "graspable_on_arrival": graspable_on_arrival(counts),
            "auc": adds.auc(missed),
            "auc_posecnn": adds.auc_posecnn(missed),
            "recall_2cm": _share(counts["2cm"], judged),
            "recall_5cm_5deg": _share(counts["5cm_5deg"], judged),
            "hidden_flips": counts["hidden_flips"],
            "recalls": {metric: self._recall(column) for metric, column in further.items()},
            "aucs": {metric: self._auc(c) for metric, c in further.items() if c.endswith("_m")},
            "adds_m": adds.statistics(),
            "translation_m": self.columns["translation_m"].statistics(),
            "rotation_deg": self.columns["rotation_deg"].statistics(),
            "latency_s": self.columns["latency_s"].statistics(),
        }
        others = {c: self.columns[c].statistics() for c in further.values() if c not in figures}
        return cast(Figures, {**figures, **others})

    def _by(self, kind: str) -> dict[str, Group]:
        return {
            name: {
                "scored": counts[Status.SCORED],
                "missed": counts[Status.MISSED],
                "correct": counts["correct"],
                "recall": _share(counts["correct"], counts[Status.SCORED] + counts[Status.MISSED]),
                "graspable": graspable(counts),
            }
            for (own, name), counts in self._groups.items()
            if own == kind
        }

    def _auc(self, column: str) -> float | None:
        if self.counts[Status.SCORED] and not self.columns[column].count:
            return None
        return self.columns[column].auc(self.counts[f"missed {column}"])

    def _recall(self, column: str) -> float | None:
        measured = self.columns[column].count
        if self.counts[Status.SCORED] and not measured:
            return None
        return _share(self.counts[column], measured + self.counts[f"missed {column}"])


def tallied(row: Row) -> tuple[str, ...]:
    """The counts that a row adds to, its status first."""
    errors, thresholds, frame = row.errors, row.thresholds, row.frame
    if not errors:
        if frame.status != Status.MISSED:
            return (frame.status, "surplus") if frame.is_surplus else (frame.status,)
        origin = "inferred" if frame.is_silent else "reported"
        return frame.status, origin, *[f"missed {column}" for column in thresholds]
    adds, degrees = errors["adds_m"], errors["rotation_deg"]
    keys: list[str] = [frame.status]
    for column, limit in thresholds.items():
        if errors.get(column, limit) < limit:
            keys.append(column)
    if row.correct:
        keys.append("correct")
    if row.is_graspable:
        keys.append("graspable")
    if row.graspable_on_arrival is not None:
        keys.append("graspable on arrival" if row.graspable_on_arrival else "not so on arrival")
    if adds < 0.02:
        keys.append("2cm")
    if degrees < 5 and errors["translation_m"] < 0.05:
        keys.append("5cm_5deg")
    if degrees > FLIP_DEGREES and adds < thresholds["adds_m"]:
        keys.append("hidden_flips")
    return tuple(keys)


def recall_range(counts: Mapping[str, int], unseen: Unseen) -> list[float] | None:
    if not (judged := counts[Status.SCORED] + counts[Status.MISSED]):
        return None
    return [counts["correct"] / frames for frames in (judged + unseen.more, judged - unseen.fewer)]


def precision(counts: Mapping[str, int]) -> float | None:
    return _share(counts["correct"], counts[Status.SCORED])


def graspable(counts: Mapping[str, int]) -> float | None:
    return _share(counts["graspable"], counts[Status.SCORED] + counts[Status.MISSED])


def graspable_on_arrival(counts: Mapping[str, int]) -> float | None:
    """The frames whose time of arrival is known stand for all that were scored."""
    known = counts["graspable on arrival"] + counts["not so on arrival"]
    if not known:
        return None
    scored, missed = counts[Status.SCORED], counts[Status.MISSED]
    return min(counts["graspable on arrival"] * scored / known, counts["graspable"]) / (
        scored + missed
    )


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
