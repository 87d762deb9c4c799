"""From a recording to the calibration of each camera in it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ros_adds.calibration.lab import LabCalibration
from ros_adds.calibration.problem import Problem
from ros_adds.calibration.solve import calibrate, recheck
from ros_adds.errors import InputError
from ros_adds.formats.trajectories.sources import settle_still_objects
from ros_adds.geometry.pose import SECOND
from ros_adds.metrics.model import Model
from ros_adds.settings.config import Config
from ros_adds.streams.clock_offset import ClockOffset
from ros_adds.workflows.calibration_inputs import gather
from ros_adds.workflows.replay.parts import open_bags
from ros_adds.workflows.replay.recording import Progress


def calibrate_lab(
    bags: Sequence[Path],
    config: Config,
    models: Mapping[str, Model],
    span: tuple[float, float],
    progress: Progress,
) -> LabCalibration:
    """What is given is held fixed, unless that is everything: then it is checked."""
    settle_still_objects(config)
    with open_bags(bags) as opened:
        problems, cameras, failures, damage = gather(opened, config, models, span, progress)
    progress("Fitting", None)
    free = {p.name: tuple(n for n in p.free if not config.was_given(p.name, n)) for p in problems}
    lab = LabCalibration([], failures, damage, is_check=not any(free.values()))
    groups: dict[object, list[Problem]] = defaultdict(list)
    for problem in problems:
        s = config.objects[problem.name]
        shared = frozenset(free[problem.name]) - {"object_offset"}
        held = None if lab.is_check else (ClockOffset.of(s), s.camera_offset, s.world_offset)
        groups[cameras[problem.name], shared, held].append(problem)
    for group in groups.values():
        aligned = _on_common_clocks(group, config)
        if lab.is_check:
            found = recheck(aligned, aligned[0].free)
        else:
            may_drift = not config.was_given(group[0].name, "time_drift")
            found = calibrate([replace(p, free=free[p.name]) for p in aligned], may_drift=may_drift)
        lab.failures.update(found.failures)
        lab.cameras.extend([found] if found.fits else [])
    if not lab.cameras:
        causes = {cause: name for name, cause in lab.failures.items()}
        raise InputError(
            " ".join(f"{name}: " * config.several + cause for cause, name in causes.items())
        )
    return lab


def _on_common_clocks(problems: list[Problem], config: Config) -> list[Problem]:
    """The reference of a drift is the middle of the recording, at a whole second."""
    truth, own = (
        min(each.origin for each in side)
        for side in zip(*((p.body, p.estimates) for p in problems), strict=True)
    )
    middle = problems[0].estimates.origin + round(problems[0].estimates.times[-1] / 2 * SECOND)
    middle -= middle % SECOND
    aligned = []
    for each in problems:
        moved = replace(
            each,
            body=each.body.since(truth),
            carrier=each.carrier and each.carrier.since(truth),
            estimates=each.estimates.since(own),
            reference=(middle - own) / SECOND,
        )
        offset = ClockOffset.of(config.objects[each.name]).to_truth(middle) - middle
        aligned.append(
            replace(moved, given=each.given._replace(shift=moved.shift_of(offset / SECOND)))
        )
    return aligned
