"""Finds the scored frame that each outcome speaks of."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ros_adds.errors import InputError, listing
from ros_adds.evaluation.rows import Status
from ros_adds.formats.outcomes import Outcome, Outcomes
from ros_adds.formats.results.frames import Frames
from ros_adds.formats.results.reading import Run
from ros_adds.timing import SECOND

_SLACK, _EXACT = 2_000_000, 1_000  # nanoseconds
_LATEST = 1 << 62  # beyond it, a difference of stamps overflows
_LINES_NAMED = 20
_UNMATCHED = (
    "no scored frame has that stamp and object. Give the stamp in the estimate's header, in "
    "seconds or nanoseconds, and not the time of the grasp"
)
_AMBIGUOUS = (
    "ambiguous, since several frames have that stamp. Give each folder its own file, and score "
    "each pass of a recording that starts anew by itself"
)
_REPEATED = "an earlier line has the same frame, which counts once"
_CONTRARY = "the same frame both worked and failed. Keep one outcome for each frame"


class Place(NamedTuple):
    name: str
    run: int
    row: int


def match(runs: Sequence[Run], files: Sequence[Outcomes]) -> tuple[dict[Place, bool], list[str]]:
    """Whether the grasp on each frame worked, and notices of the outcomes that are left out."""
    worked, notices = dict[Place, bool](), list[str]()
    for k, file in enumerate(files):
        own = dict(enumerate(runs)) if len(files) == 1 else {k: runs[k]}
        found, left_out = defaultdict[Place, list[Outcome]](list), defaultdict[str, list[int]](list)
        for outcome, places in zip(file.rows, _candidates(own, file), strict=True):
            if len(places) == 1:
                found[places[0]].append(outcome)
            else:
                left_out[_AMBIGUOUS if places else _UNMATCHED].append(outcome.line)
        for place, (first, *others) in found.items():
            if any(each.worked != first.worked for each in others):
                left_out[_CONTRARY] += [each.line for each in (first, *others)]
            else:
                worked[place] = first.worked
                left_out[_REPEATED] += [each.line for each in others]
        notices += [_notice(file, sorted(lines), why) for why, lines in left_out.items() if lines]
    return worked, notices


def _candidates(runs: dict[int, Run], file: Outcomes) -> Iterator[list[Place]]:
    names = {name for run in runs.values() for name in run.frames}
    searched = [
        (name, k, frames.stamps, frames.having(Status.SCORED), _reach(frames, file, run))
        for k, run in runs.items()
        for name, frames in run.frames.items()
    ]
    for outcome in file.rows:
        if outcome.name is None and len(names) > 1:
            raise InputError(
                f"{file.path}, line {outcome.line}: no object is named, and the results have "
                f"several ({listing(names)}). Add the column `object`."
            )
        yield [
            Place(name, k, row)
            for name, k, stamps, is_scored, reach in searched
            if outcome.name in (None, name) and abs(outcome.stamp) < _LATEST
            for row in np.flatnonzero(is_scored & (abs(stamps - outcome.stamp) <= reach)).tolist()
        ]


def _reach(frames: Frames, file: Outcomes, run: Run) -> int:
    """How far an outcome's stamp may be from its frame's."""
    if file.is_by_frame:
        if (frames.stamps[frames.having(Status.SCORED)] % SECOND).any():
            raise InputError(
                f"{file.path} counts frames, but those of {run.folder} have stamps. Name each "
                "estimate by a column `stamp`."
            )
        return 0
    segments = frames.columns["segment"]
    steps = [np.diff(np.unique(frames.stamps[segments == each])) for each in np.unique(segments)]
    spacing = int(np.median(np.concatenate(steps))) if any(map(len, steps)) else SECOND
    if file.resolution > spacing / 2:  # so coarse that a frame nearby is not the one meant
        return _EXACT
    return min(spacing // 4, max(file.resolution, _SLACK))


def _notice(file: Outcomes, lines: list[int], why: str) -> str:
    named = ", ".join(map(str, lines[:_LINES_NAMED]))
    more = f" and {len(lines) - _LINES_NAMED} more" if len(lines) > _LINES_NAMED else ""
    return (
        f"{file.path}: left out {len(lines)} of {len(file.rows)} outcomes "
        f"({'lines' if len(lines) > 1 else 'line'} {named}{more}): {why}."
    )
