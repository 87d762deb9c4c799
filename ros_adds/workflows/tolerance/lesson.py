"""Reads the results and the outcomes, and learns each object's tolerance."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ros_adds.errors import InputError, listing
from ros_adds.evaluation.tolerance.learning import Learned, learn
from ros_adds.formats.outcomes import read_outcomes
from ros_adds.formats.results.reading import Run
from ros_adds.workflows.tolerance.gathering import gather
from ros_adds.workflows.tolerance.matching import match


class Lesson(NamedTuple):
    objects: dict[str, Learned]
    settings: dict[str, list[float]]  # by SETTING or NAME.SETTING
    notices: list[str]


def learn_tolerances(folders: Sequence[Path], files: Sequence[Path], success: float) -> Lesson:
    if len(files) not in (1, len(folders)):
        raise InputError(
            f"There are {len(files)} files of outcomes for {len(folders)} result folders. Give one "
            "for each, in the same order, or one for all."
        )
    runs = _read_runs(folders)
    names = list(dict.fromkeys(name for run in runs for name in run.frames))
    several = any(run.summary["config"].get("objects") for run in runs)
    if len(names) > 1 and not several:
        raise InputError(
            f"The folders differ in their model ({listing(names)}). Learn for one at a time."
        )
    worked, notices = match(runs, list(map(read_outcomes, files)))
    if not worked:
        cause = f"No outcome matches a scored frame of {listing(names)}."
        raise InputError("\n".join([cause, *notices]))
    lesson = Lesson({}, {}, notices)
    for name in names:
        if not any(place.name == name for place in worked):
            notices.append(f"{name} has no outcomes, and gets no tolerance.")
            continue
        grasps, grasp_pose = gather(name, runs, worked)
        try:
            lesson.objects[name] = learned = learn(grasps, success)
        except InputError as error:
            raise InputError("\n".join([f"{name}: {error}", *notices])) from None
        prefix = f"{name}." if several else ""
        lesson.settings[f"{prefix}tolerance"] = learned.tolerance.widths.tolist()
        lesson.settings[f"{prefix}tolerance_centre"] = learned.tolerance.centre.tolist()
        lesson.settings[f"{prefix}grasp_pose"] = list(grasp_pose)
    return lesson


def _read_runs(folders: Sequence[Path]) -> list[Run]:
    if len({folder.resolve() for folder in folders}) < len(folders):
        raise InputError("A result folder is given twice. Join its outcomes in one file.")
    runs = [Run(folder.name, folder) for folder in folders]
    for run in runs:
        if run.summary["format_version"] < 2:
            raise InputError(
                f"{run.folder} is of format 1, which holds no poses. Score the recording again."
            )
        if not run.is_timed:
            raise InputError(f"{run.folder} is from `bop`, and has no stamps. Use `eval`.")
    return runs
