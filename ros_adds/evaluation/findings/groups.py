"""Finds the parts of a task in which an estimator fails: occlusion, motion, and labels."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ros_adds.evaluation.findings.dependence import Finding
from ros_adds.evaluation.findings.history import History
from ros_adds.evaluation.intervals import share_of

_FEWEST, _LEAST_DROP = 10, 0.2  # frames on either side, and of recall
_MOST_LABELS = 3  # that are named
_VISIBLE = (0.9, 0.8, 0.7, 0.5, 0.3)

_Flags = NDArray[np.bool_]


def failing_groups(history: History) -> Iterator[Finding]:
    """Motion is not blamed for frames that occlusion explains."""
    correct, visible = history.correct, history["visible_fraction"]
    is_hidden = np.zeros(len(correct), bool)
    splits = [
        (found, limit)
        for limit in _VISIBLE
        if (found := _drop(correct, visible < limit, visible >= limit))
    ]
    if splits:
        (_, low, high), limit = max(splits)
        is_hidden = visible < limit
        text = f"Recall is {low:.2f} while under {limit:.0%} of the object is visible"
        text += f", and {high:.2f} otherwise."
        yield Finding("visible_fraction", text)
    moves, rests = history.group("motion", "moving"), history.group("motion", "resting")
    if (found := _drop(correct, moves, rests)) and _drop(
        correct, moves & ~is_hidden, rests & ~is_hidden
    ):
        text = (
            f"Recall is {found[1]:.2f} while the object moves, and {found[2]:.2f} while it rests."
        )
        yield Finding("motion", text)
    failing, others = failing_labels(history), np.ones(len(correct), bool)
    for _, name in failing:
        others &= ~history.group("label", name)
    if failing and others.any():
        named = ", ".join(f"{recall:.2f} in '{name}'" for recall, name in failing[:_MOST_LABELS])
        yield Finding("label", f"Recall is {named}, and {correct[others].mean():.2f} elsewhere.")


def failing_labels(history: History) -> list[tuple[float, str]]:
    """Each with its recall, the worst first. Bad ones are left out of what each is held against."""
    correct = history.correct
    labels = {name: history.group("label", name) for name in history.label_names}
    is_good = np.ones(len(correct), bool)
    for own in labels.values():
        if own.any() and correct[own].mean() < correct.mean():
            is_good &= ~own
    drops = ((name, _drop(correct, own, is_good & ~own)) for name, own in labels.items())
    return sorted((drop[1], name) for name, drop in drops if drop)


def _drop(
    correct: NDArray[np.float64], inside: _Flags, outside: _Flags
) -> tuple[float, float, float] | None:
    """How much the split explains, and recall on its two sides; None unless it is clearly lower."""
    if min(inside.sum(), outside.sum()) < _FEWEST:
        return None
    if correct[inside].mean() > correct[outside].mean() - _LEAST_DROP:
        return None
    own, others = share_of(correct[inside]), share_of(correct[outside])
    explained = (others.value - own.value) ** 2 * inside.mean() * outside.mean()
    is_clear = own.high < others.value and own.value < others.low
    return (float(explained), own.value, others.value) if is_clear else None
