"""The shapes of summary.json, drawing.json and study.json. docs/recordings.md explains the keys.

Keys that only some files have stand in a class with `total=False`, as Python 3.10 requires.
"""

from typing import Any, TypedDict

from ros_adds.evaluation.notices import Level
from ros_adds.evaluation.totals import Figures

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


class MethodFigures(_Headlines):
    recalls: dict[str, Interval]
    aucs: dict[str, Interval]
    lacks: list[str]


class MethodOnObject(MethodFigures):
    frames: int
    correct: int
    metric: str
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


class FailedRun(TypedDict):
    method: str
    recording: str
    error: str


class StudyFigures(TypedDict):
    methods: dict[str, Method]
    comparisons: list[Comparison]
    not_compared: list[NotCompared]


class Study(StudyFigures):
    format_version: int
    complete: bool
    failed: list[FailedRun]
    errors: list[str]
    warnings: list[str]


def errors_in(summary: Envelope) -> list[str]:
    """The notices which say that the figures cannot be trusted."""
    return [each["text"] for each in summary["notices"] if each["level"] == Level.ERROR]
