"""Finds the conditions on which recall depends. An invented cause is worse than none."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ros_adds.evaluation.findings.history import History
from ros_adds.geometry.matrices import Floats

# What `_agreement` must reach, by the number of stretches: chance does in 3% of recordings.
_CLEAR = ([12, 24, 80], [2.95, 3.3, 3.6])
_LEAST_DIFFERENCE = 0.1  # in recall
_LEAST_SHARE = 0.05  # of the frames, on either side
_SPLITS = np.linspace(0.05, 0.95, 19)
# Below a value, above it, and the least spread that is more than the mocap's noise.
_WORDS = {
    "distance_m": ("nearer than {:g} m", "beyond that", 0.02),
    "speed_m_s": ("while the object moves slower than {:g} m/s", "when it is faster", 0.02),
    "turn_deg_s": ("while the object turns slower than {:g}°/s", "when it turns faster", 5),
    "visible_fraction": ("while under {:.0%} of the object is visible", "when more is", 0.1),
    "view_elevation_deg": ("from below an elevation of {:g}°", "from higher up", 5),
}
_AZIMUTH = "view_azimuth_deg"


class Finding(NamedTuple):
    condition: str  # a column of frames.csv
    text: str


class _Split(NamedTuple):
    explained: float  # of the outcomes' variance
    condition: str
    known: NDArray[np.bool_]
    inside: NDArray[np.bool_]  # of the known frames
    words: tuple[str, str]


def dependences(history: History) -> Iterator[Finding]:
    """The strongest first. Each further one must explain what the earlier ones leave."""
    left, conditions = history.correct.copy(), [*_WORDS, _AZIMUTH]
    if history.scene.any():  # a few scenes differ in too much to blame one condition
        sizes = np.bincount(history.scene)
        left -= (np.bincount(history.scene, left) / sizes)[history.scene] - left.mean()
    while splits := [s for name in conditions if (s := _best_split(history, name, left))]:
        _, name, known, inside, (here, there) = max(splits, key=lambda each: each.explained)
        recalls = [history.correct[known][side].mean() for side in (inside, ~inside)]
        yield Finding(name, f"Recall is {recalls[0]:.2f} {here} and {recalls[1]:.2f} {there}.")
        conditions.remove(name)
        values = history[name][known]
        groups = 2 * np.searchsorted(np.quantile(values, _SPLITS), values) + inside
        means = np.bincount(groups, left[known]) / np.maximum(np.bincount(groups), 1)
        left[known] -= means[groups] - left[known].mean()


def useful_score(history: History) -> Iterator[Finding]:
    known = np.isfinite(history["score"])
    scores, correct = history["score"][known], history.correct[known]
    limits = _limits(scores)
    if found := _clearest([scores > limit for limit in limits], correct, history.stretch[known]):
        kept = scores > limits[found[1]]
        if correct[kept].mean() > correct.mean():
            yield Finding(
                "score",
                f"Keeping scores over {limits[found[1]]:g} raises precision from "
                f"{correct.mean():.2f} to {correct[kept].mean():.2f}, and keeps {kept.mean():.0%} "
                "of the estimates that have one.",
            )


def _best_split(history: History, name: str, outcomes: Floats) -> _Split | None:
    known = np.isfinite(history[name])
    values = history[name][known]
    if name == _AZIMUTH:
        sectors = [(start, width) for start in range(-180, 180, 30) for width in (60, 120, 180)]
        sides = [(values - start) % 360 < width for start, width in sectors]
        words = [
            (f"from an azimuth of {a}° to {(a + w + 179) % 360 - 179}°", "from other sides")
            for a, w in sectors
        ]
    else:
        below, above, least_spread = _WORDS[name]
        limits = _limits(values) if len(values) and np.ptp(values) > least_spread else []
        sides = [values < limit for limit in limits]
        words = [(below.format(limit), above) for limit in limits]
        for near, far in combinations(limits[::2], 2) if name == "distance_m" else ():
            sides.append((near <= values) & (values < far))  # a working range
            words.append((f"between {near:g} and {far:g} m", "outside that range"))
    found = _clearest(sides, outcomes[known], history.stretch[known])
    return found and _Split(found[0], name, known, sides[found[1]], words[found[1]])


def _limits(values: Floats) -> list[float]:
    """Round numbers that lie across the values."""
    if not len(values) or not np.ptp(values):
        return []
    marks = np.quantile(values, _SPLITS)
    digits = 1 - int(np.floor(np.log10(np.ptp(marks) or np.ptp(values))))
    between = np.linspace(marks[0], marks[-1], 6)  # for values that fall into a few clusters
    return sorted({round(float(each), digits) for each in (*marks, *between)})


def _clearest(
    sides: list[NDArray[np.bool_]], outcomes: Floats, stretch: NDArray[np.int_]
) -> tuple[float, int] | None:
    """How much the best of the splits explains, and which it is; None unless that one is clear."""
    ranked = []
    for index, inside in enumerate(sides):
        if len(inside) and _LEAST_SHARE <= (share := inside.mean()) <= 1 - _LEAST_SHARE:
            difference = outcomes[inside].mean() - outcomes[~inside].mean()
            if abs(difference) >= _LEAST_DIFFERENCE:
                ranked.append((difference**2 * share * (1 - share), index))
    if not ranked:
        return None
    inside = sides[max(ranked)[1]]
    # A condition that changed only once cannot be told from anything else that happened then.
    has_returned = np.count_nonzero(np.diff(np.bincount(stretch, inside) > 0)) > 1 or (
        np.count_nonzero(np.bincount(stretch, inside) * np.bincount(stretch, ~inside)) > 2
    )
    needed = np.interp(np.count_nonzero(np.bincount(stretch)), *_CLEAR)
    return max(ranked) if has_returned and _agreement(inside, outcomes, stretch) > needed else None


def _agreement(inside: NDArray[np.bool_], outcomes: Floats, stretch: NDArray[np.int_]) -> float:
    """In deviations. Each stretch has one vote, so a few cannot make it large."""
    votes = np.bincount(stretch, (inside - inside.mean()) * (outcomes - outcomes.mean()))
    return float(abs(votes.sum()) / np.sqrt(np.sum(votes**2) + 1e-12))
