"""The shapes of summary.json, drawing.json and study.json. docs/recordings.md explains the keys.

Keys that only some files have stand in a class with `total=False`, as Python 3.10 requires.
"""

from typing import Any, TypedDict

from ros_adds.evaluation.notices import Level
from ros_adds.evaluation.totals import Episode, Figures

FORMAT_VERSION = 3  # when it rises, migrations.py needs a step
STUDY_FORMAT_VERSION = 1

StoredSettings = dict[str, Any]  # by the setting's name, or by the object's if there are several
Shown = dict[str, object]  # a frame's stamp and errors, with its two poses or its picture


class StoredNotice(TypedDict):
    code: str
    level: str
    subject: str
    text: str


class StoredFinding(TypedDict):
    condition: str
    text: str


class _Counting(TypedDict, total=False):
    """`bop` has no times."""

    initial_silence_s: float | None
    rate_hz: float | None
    rate_from: str | None


class Facts(_Counting):
    diameter_m: float
    threshold_m: float
    points: int
    metric: str
    thresholds: dict[str, float]
    findings: list[StoredFinding]


class ObjectFigures(Facts, Figures):
    pass


class StoredBag(TypedDict):
    path: str
    origins_ns: list[int]  # for each segment, the ground truth's stamp at the bag's start


class _Origin(TypedDict, total=False):
    inputs: list[str]  # these four are written by `eval`
    bags: list[StoredBag]
    origins_ns: list[int]
    span_s: list[float | None]
    live: bool  # and this by the node


class Envelope(_Origin):
    format_version: int
    version: str
    config: StoredSettings
    complete: bool
    damage: list[str]
    notices: list[StoredNotice]


class Summary(Envelope):
    overall: Figures
    objects: dict[str, ObjectFigures]


class _Pictures(TypedDict, total=False):
    pictures: list[Shown]


class Drawing(_Pictures):
    points: list[list[float]]
    worst: Shown | None
    median: Shown | None


class Interval(TypedDict):
    value: float
    low: float
    high: float


class _Headlines(TypedDict, total=False):
    """A method without a judged frame has none."""

    recall: Interval
    auc: Interval
    graspable: Interval


class GroupFigures(TypedDict):
    frames: int
    recall: Interval
    fails: bool  # clearly lower than the other frames; in a mean, on every object


class MethodFigures(_Headlines):
    by_motion: dict[str, GroupFigures]
    by_label: dict[str, GroupFigures]
    recalls: dict[str, Interval]
    aucs: dict[str, Interval]
    lacks: list[str]


class MethodOnObject(MethodFigures):
    frames: int
    correct: int
    missed: int
    metric: str
    thresholds: list[float]  # of that metric; several if the recordings differ
    hidden_flips: int
    least_coverage: float
    medians: dict[str, float | None]
    losses: int | None
    time_between_losses_s: float | None
    recovery_s: float | None
    curve: list[float]  # recall by ADD-S, at even steps over the range of the AUC
    rate_hz: float | None
    latency_s: float | None
    recordings: dict[str, float]
    findings: list[StoredFinding]


class Method(TypedDict):
    objects: dict[str, MethodOnObject]
    mean: MethodFigures


class MethodPair(TypedDict):
    a: str
    b: str
    object: str | None  # None for the mean over objects


class NotCompared(MethodPair):
    differences: list[str]


class Comparison(MethodPair):
    figure: str
    difference: float
    low: float
    high: float
    clear: bool
    depends_on_reading: bool  # clear as counted, but not by every reading of the stamps
    left_out: list[str]
    differences: list[str]
    flipped: list[float]  # the share of hidden flips of a and of b, in all their frames


class GroupComparison(Comparison):
    by: str  # motion or label
    group: str


class StudyEpisode(Episode):
    method: str
    recording: str


class FailedRun(TypedDict):
    method: str
    recording: str
    error: str


class Comparisons(TypedDict):
    comparisons: list[Comparison]
    group_comparisons: list[GroupComparison]
    not_compared: list[NotCompared]


class StudyFigures(Comparisons):
    methods: dict[str, Method]
    episodes: list[StudyEpisode]
    methods_paragraph: str


class Study(StudyFigures):
    format_version: int
    complete: bool
    failed: list[FailedRun]
    errors: list[str]
    warnings: list[str]


def errors_in(summary: Envelope) -> list[str]:
    """The notices which say that the figures cannot be trusted."""
    return [each["text"] for each in summary["notices"] if each["level"] == Level.ERROR]
