"""What `eval` may require of its results."""

import re
from typing import NamedTuple

import numpy as np

from ros_adds.errors import InputError, listing
from ros_adds.evaluation.findings.history import Series
from ros_adds.formats.results.reading import Run
from ros_adds.formats.results.schema import Summary

_NOTICEABLE = 0.05  # of recall
_SHARED = 0.8


class Requirement(NamedTuple):
    key: str
    sign: str
    limit: float

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        match = re.fullmatch(
            r"\s*(.+?)\s*([<>]=)\s*([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)\s*", text
        )
        if not match:
            raise InputError(f"--require {text!r} must be like 'overall.recall>=0.9', in quotes.")
        return cls(match[1], match[2], float(match[3]))

    def shortfall(self, summary: Summary) -> str | None:
        """A figure that does not exist meets no requirement."""
        value: object = summary
        rest = self.key + "."
        while rest:
            parts = _parts(value)
            name = max((k for k in parts if rest.startswith(f"{k}.")), key=len, default=None)
            if name is None:
                raise InputError(
                    f"--require: '{self.key}' is not in the summary, which has there: "
                    f"{listing(parts)}."
                )
            value, rest = parts[name], rest[len(name) + 1 :]
        if not isinstance(value, int | float | None):
            raise InputError(f"--require: '{self.key}' is not a number. Name one inside it.")
        if value is not None and (
            value >= self.limit if self.sign == ">=" else value <= self.limit
        ):
            return None
        shown = "unknown" if value is None else f"{value:.6g}"
        return f"{self.key} is {shown}, and must be {self.sign} {self.limit:g}."


def _parts(value: object) -> dict[str, object]:
    if isinstance(value, list):
        return {str(index): each for index, each in enumerate(value)}
    return value if isinstance(value, dict) else {}


def _outcomes(run: Run) -> dict[tuple[str, str], Series]:
    cells = {("", name if len(run.frames) > 1 else ""): run.outcomes(name) for name in run.frames}
    return {key: series for key, series in cells.items() if len(series.times)}


def against_baseline(earlier: Run, run: Run) -> tuple[bool, str]:
    """Whether recall is clearly lower, and that in words."""
    from ros_adds.evaluation.comparison import difference, differing  # scipy.stats is slow to load

    baseline, own = _outcomes(earlier), _outcomes(run)
    if not all(key in own and _cover_alike(old, own[key]) for key, old in baseline.items()):
        raise InputError(
            "--baseline holds other objects or times. Give results of the same recording, with the "
            "same --start and --end."
        )
    for _, name in baseline:
        criteria = (each.criterion(name or next(iter(each.frames))) for each in (earlier, run))
        if unlike := differing(*criteria):
            raise InputError(
                f"--baseline and these results differ in the {', '.join(unlike)}. Score both with "
                "the same settings."
            )
    if not (found := difference(baseline, own)):
        raise InputError("--baseline holds no judged frame. Give other results.")
    text = (
        f"recall differs from the baseline's by {found.value:+.3f} "
        f"({found.low:+.3f} to {found.high:+.3f})."
    )
    if found.value < -_NOTICEABLE and found.high >= 0:
        text += (
            " The loss lies in too few stretches of the recording to be clear, so it passes. To "
            "fail on such a loss, set a least recall with --fail-under."
        )
    return found.high < 0, text


def _cover_alike(a: Series, b: Series) -> bool:
    """Whether most of each one's frames lie within the other's time."""
    return all(
        np.mean((one.times >= other.times.min()) & (one.times <= other.times.max())) > _SHARED
        for one, other in ((a, b), (b, a))
    )
