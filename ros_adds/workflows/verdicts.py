"""What `eval` may require of its results."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ros_adds.errors import InputError, listing
from ros_adds.evaluation.findings.history import Series
from ros_adds.evaluation.readings import REMEDY, at_both_ends
from ros_adds.formats.results.reading import Run
from ros_adds.formats.results.schema import Summary

_ROUNDING = 1e-9
_LEAST_OVERLAP = 0.8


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
        rest, path = self.key + ".", []
        while rest:
            parts = _parts(value)
            name = max((k for k in parts if rest.startswith(f"{k}.")), key=len, default=None)
            if name is None:
                raise InputError(
                    f"--require: '{self.key}' is not in the summary, which has there: "
                    f"{listing(parts)}."
                )
            value, rest = parts[name], rest[len(name) + 1 :]
            path.append(name)
        if not isinstance(value, int | float | None):
            raise InputError(f"--require: '{self.key}' is not a number. Name one inside it.")
        demand = f"must be {self.sign} {self.limit:g}."
        if value is None:
            return f"{self.key} is unknown, and {demand}"
        if not self._is_met(value):
            return f"{self.key} is {value:.6g}, and {demand}"
        for other in _by_other_readings(summary, path, value):
            if not self._is_met(other):
                return (
                    f"{self.key} is {value:.6g}, but {other:.6g} by another reading of the stamps, "
                    f"and {demand} {REMEDY}"
                )
        return None

    def _is_met(self, value: float) -> bool:
        return value >= self.limit if self.sign == ">=" else value <= self.limit


def low_recall(summary: Summary, least: float) -> str | None:
    recall = summary["overall"]["recall"] or 0
    if recall < least:
        return f"recall {recall:.4f} is below {least}."
    if (worst := min(at_both_ends(summary["overall"], "recall", recall))) < least:
        return f"recall is {worst:.4f} by another reading of the stamps, below {least}. {REMEDY}"
    return None


def low_coverage(summary: Summary, least: float) -> Iterator[str]:
    for name, own in summary["objects"].items():
        if (coverage := own["coverage"] or 0) < least:
            yield f"{name}: coverage {coverage:.4f} is below {least}."


def _by_other_readings(summary: Summary, path: list[str], value: float) -> list[float]:
    if path[0] == "overall":
        return at_both_ends(summary["overall"], path[1], value)
    if path[0] == "objects":
        return at_both_ends(summary["objects"][path[1]], path[2], value)
    return []


def _parts(value: object) -> dict[str, object]:
    if isinstance(value, list):
        return {str(index): each for index, each in enumerate(value)}
    return value if isinstance(value, dict) else {}


def _outcomes(run: Run) -> dict[tuple[str, str], Series]:
    cells = {("", name if len(run.frames) > 1 else ""): run.outcomes(name) for name in run.frames}
    return {key: series for key, series in cells.items() if len(series.times)}


def against_baseline(earlier: Run, run: Run, max_loss: float) -> tuple[bool, str]:
    """Whether by any reading recall is clearly lower or an object lost too much, and why."""
    from ros_adds.evaluation.comparison import differences, differing  # scipy.stats loads slowly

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
    if not (readings := differences(baseline, own)):
        raise InputError("--baseline holds no judged frame. Give other results.")
    value, low, high = readings[0]
    text = f"recall differs from the baseline's by {value:+.3f} ({low:+.3f} to {high:+.3f})."
    as_counted, otherwise = [], []
    if high < 0:
        as_counted.append("That is clearly lower.")
    elif any(each.high < 0 for each in readings):
        otherwise.append("By another reading of the stamps it is clearly lower.")
    for key, old in baseline.items():
        losses = [-each.value for each in differences({key: old}, own)]
        who, limit = key[1] or "It", f"which is over --max-loss {max_loss:g}."
        if losses[0] > max_loss + _ROUNDING:
            as_counted.append(f"{who} loses {losses[0]:.3f}, {limit}")
        elif max(losses) > max_loss + _ROUNDING:
            otherwise.append(
                f"{who} loses {max(losses):.3f} by another reading of the stamps, {limit}"
            )
    causes = as_counted + otherwise + ([REMEDY] if otherwise else [])
    return bool(causes), " ".join([text, *causes])


def _cover_alike(a: Series, b: Series) -> bool:
    """Whether most of each one's frames lie within the other's time."""
    return all(
        np.mean((one >= other.min()) & (one <= other.max())) > _LEAST_OVERLAP
        for one, other in ((a.times, b.times), (b.times, a.times))
    )
