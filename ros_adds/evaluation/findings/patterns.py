"""What the errors themselves look like: their direction, typical turns, and jitter at rest."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ros_adds.evaluation.findings.dependence import Finding, dependences, useful_score
from ros_adds.evaluation.findings.groups import failing_groups
from ros_adds.evaluation.findings.history import ESTIMATE, TRUTH, History
from ros_adds.evaluation.totals import FLIP_DEGREES
from ros_adds.geometry.matrices import lengths

MOST_FINDINGS = 5
_FEWEST_FRAMES, _FEWEST_STRETCHES = 20, 3
_TURN_TOLERANCE = 12  # degrees


class Turn(NamedTuple):
    words: str
    share: float  # of the scored frames
    stretches: int


def findings(history: History, threshold: float) -> list[Finding]:
    found = list(failing_groups(history))
    explained = (
        {"speed_m_s", "turn_deg_s", "visible_fraction"}
        if found and found[0].condition != "label"
        else set()
    )
    found += [each for each in dependences(history) if each.condition not in explained]
    found += [*useful_score(history), *_of_direction(history, threshold)]
    for turn in wrong_turns(history)[:1]:
        if turn.share >= 0.03 and turn.stretches >= _FEWEST_STRETCHES:
            text = f"{turn.share:.0%} of the estimates are turned by {turn.words} of the model."
            found.append(Finding("rotation_deg", text))
    if (shaking := jitter(history)) and shaking[0] > threshold / 3:
        text = f"While the object rests, the estimate jitters by {shaking[0] * 1e3:.1f} mm."
        found.append(Finding("translation_m", text))
    return found[:MOST_FINDINGS]


def along_and_across(history: History) -> tuple[float, float] | None:
    """The median sizes of the position's error, in metres."""
    known = np.isfinite(history["depth_error_m"])
    if not known.any():
        return None
    along, across = (
        np.median(np.abs(history[c][known])) for c in ("depth_error_m", "lateral_error_m")
    )
    return float(along), float(across)


def wrong_turns(history: History) -> list[Turn]:
    """Quarter and half turns about the model's axes, the most frequent first."""
    turned = history["rotation_deg"] > FLIP_DEGREES
    if not turned.any():
        return []
    from scipy.spatial.transform import Rotation  # which takes a tenth of a second to load

    truths, estimates = (
        Rotation.from_quat(history.poses(n[3:], turned)) for n in (TRUTH, ESTIMATE)
    )
    vectors = np.degrees((truths.inv() * estimates).as_rotvec())
    scored, turns = np.isfinite(history["rotation_deg"]).sum(), []
    for index, axis in enumerate("xyz"):
        is_along = np.abs(vectors[:, index]) > np.cos(np.radians(_TURN_TOLERANCE)) * lengths(
            vectors
        )
        for angle in (90, 180):
            off = np.abs(lengths(vectors) - angle)
            near = is_along & (off < _TURN_TOLERANCE)
            # A cluster, and not the flank of a wide spread.
            if near.sum() > np.sum(is_along & (off < 4 * _TURN_TOLERANCE)) * 0.55:
                stretches = len(np.unique(history.stretch[turned][near]))
                turns.append(Turn(f"{angle}° about {axis}", float(near.sum() / scored), stretches))
    return sorted(turns, key=lambda turn: -turn.share)


def jitter(history: History) -> tuple[float, float] | None:
    """Metres and degrees: the median step between neighbouring estimates at rest, over √2."""
    rests = history.group("motion", "resting")
    rests &= history.correct == 1  # a jump to a wrong pose is no jitter
    pairs = np.flatnonzero(rests[:-1] & rests[1:])
    if len(pairs) < _FEWEST_FRAMES:
        return None
    # Column by column, since a study's history is long.
    errors = (history[e] - history[t] for e, t in zip(ESTIMATE[:3], TRUTH, strict=False))
    squares = sum(np.diff(error)[pairs] ** 2 for error in errors)
    cosines = sum(q[pairs] * q[pairs + 1] for q in map(history.__getitem__, ESTIMATE[3:]))
    steps = np.sqrt(squares), np.degrees(2 * np.arccos(np.minimum(np.abs(cosines), 1)))
    return float(np.median(steps[0]) / np.sqrt(2)), float(np.median(steps[1]) / np.sqrt(2))


def _of_direction(history: History, threshold: float) -> Iterator[Finding]:
    known = np.isfinite(history["depth_error_m"])
    if known.sum() < _FEWEST_FRAMES or not (sizes := along_and_across(history)):
        return
    along, across = sizes
    if (wrong := known & (history.correct == 0)).sum() >= _FEWEST_FRAMES:
        depth, lateral = (np.abs(history[c][wrong]) for c in ("depth_error_m", "lateral_error_m"))
        if np.median(depth) < np.median(lateral):  # then depth is not why it fails
            return
    if along > max(2.5 * across, threshold / 4):
        too_far = np.mean(history["depth_error_m"][known] > 0)
        side = ""
        if not 0.2 <= too_far <= 0.8:
            side = ", and mostly too far" if too_far > 0.8 else ", and mostly too near"
        yield Finding(
            "depth_error_m",
            f"The error is mostly in depth{side}: a median of {along * 1e3:.1f} mm along the line "
            f"of sight, and {across * 1e3:.1f} mm across it.",
        )
