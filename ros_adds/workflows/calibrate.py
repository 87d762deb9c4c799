"""From a recording to the calibration of each camera in it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ros_adds.calibration.problem import Problem
from ros_adds.calibration.recheck import recheck
from ros_adds.calibration.solve import Calibration, LabCalibration, calibrate
from ros_adds.errors import InputError
from ros_adds.evaluation.rows import Frame, Row, Sight, Status
from ros_adds.formats.results.schema import Shown
from ros_adds.geometry.matrices import pose_of
from ros_adds.metrics.model import PointModel
from ros_adds.report.calibration_text import as_written
from ros_adds.report.overlay import MOST_PICTURES, Sighting
from ros_adds.settings.config import Config
from ros_adds.streams.camera import View
from ros_adds.timing import SECOND
from ros_adds.timing.clock_offset import ClockOffset
from ros_adds.workflows.calibration_inputs import gather
from ros_adds.workflows.pictures import Wanted, overlays
from ros_adds.workflows.replay.parts import open_bags
from ros_adds.workflows.replay.recording import Progress

_CLOCK_SLACK = 0.002  # seconds


def calibrate_lab(
    bags: Sequence[Path],
    config: Config,
    models: Mapping[str, PointModel],
    span: tuple[float, float],
    progress: Progress,
) -> tuple[LabCalibration, dict[str, tuple[View, str]]]:
    """What is given is held fixed, unless that is everything: then it is checked.

    It also gives each object's camera, for `calibrated_pictures`.
    """
    with open_bags(bags) as opened:
        problems, cameras, failures, damage, views = gather(opened, config, models, span, progress)
    progress("Fitting", None)
    free = {p.name: tuple(n for n in p.free if not config.was_given(p.name, n)) for p in problems}
    lab = LabCalibration([], failures, damage, is_check=not any(free.values()))
    groups: dict[object, list[Problem]] = defaultdict(list)
    for problem in problems:
        s = config.objects[problem.name]
        shared = frozenset(free[problem.name]) - {"object_offset"}
        held = None if lab.is_check else (ClockOffset.of(s), s.camera_offset, s.world_offset)
        groups[cameras[problem.name], shared, held, s.tf_time_offset].append(problem)
    for group in groups.values():
        aligned = _on_common_clocks(group, config)
        if lab.is_check:
            found = _without_stale_drift(recheck(aligned), config)
        else:
            may_drift = not config.was_given(group[0].name, "time_drift")
            found = calibrate([replace(p, free=free[p.name]) for p in aligned], may_drift=may_drift)
        lab.failures.update(found.failures)
        if found.fits:
            lab.cameras.append(found)
    if not lab.cameras:
        causes = defaultdict[str, list[str]](list)
        for name, cause in lab.failures.items():
            causes[cause].append(name)
        named = (f"{', '.join(names)}: {cause}" for cause, names in causes.items())
        raise InputError(" ".join(named if config.several else causes))
    return lab, views


def calibrated_pictures(
    bags: Sequence[Path],
    config: Config,
    models: Mapping[str, PointModel],
    lab: LabCalibration,
    views: Mapping[str, tuple[View, str]],
) -> list[tuple[str, Shown]]:
    """A few frames of each object that has a model and a camera."""
    wanted = []
    for fit in (fit for camera in lab.cameras for fit in camera.fits):
        if (name := fit.problem.name) in views and name in models:
            few, (view, topic) = fit.inliers.thinned(2 if config.several else 4), views[name]
            truths, image = fit.problem.truths(few, as_written(fit)), config.objects[name].image
            for time, truth, seen in zip(few.times.tolist(), truths, few.poses, strict=True):
                stamp, sight = few.origin + round(time * SECOND), Sight(truth=pose_of(truth))
                shot = Frame(name, stamp, stamp, Status.SCORED, sight=sight, estimate=pose_of(seen))
                sighting = Sighting(Row(shot), models[name], view)
                wanted.append(Wanted(f"At {time:.1f} s", sighting, image, topic))
    with open_bags(bags) as opened:
        return list(overlays(opened, wanted[:MOST_PICTURES], []))


def _without_stale_drift(found: Calibration, config: Config) -> Calibration:
    """A recording that is too short to show a drift still shows whether the old one came true."""
    if not found.fits or found.is_confirmed or "time_drift" in found.shared:
        return found
    problem, solution = found.fits[0].problem, found.fits[0].solution
    drifted = problem.given.shift - problem.shift_of(config.objects[problem.name].time_offset)
    if abs(solution.shift - problem.given.shift) > 0.2 * abs(drifted) + _CLOCK_SLACK:
        found.fits = [f._replace(solution=f.solution._replace(drift=0.0)) for f in found.fits]
    return found


def _on_common_clocks(problems: list[Problem], config: Config) -> list[Problem]:
    """The reference of a drift is the middle of the recording, at a whole second."""
    truth, own = min(p.body.origin for p in problems), min(p.estimates.origin for p in problems)
    middle = problems[0].estimates.origin + round(problems[0].estimates.times[-1] / 2 * SECOND)
    middle -= middle % SECOND
    aligned = []
    for each in problems:
        moved = replace(
            each,
            body=each.body.since(truth),
            carrier=each.carrier and each.carrier.since(truth),
            arm=each.arm and each.arm.since(truth),
            estimates=each.estimates.since(own),
            reference=(middle - own) / SECOND,
        )
        settings = config.objects[each.name]
        offset = ClockOffset.of(settings).to_truth(middle) - middle if each.has_clock else 0
        shift = moved.shift_of(offset / SECOND)
        # The streams have moved TF onto the ground truth's clock by the given offsets.
        tf_shift = None if settings.tf_time_offset is None else shift
        aligned.append(replace(moved, given=each.given._replace(shift=shift, tf_shift=tf_shift)))
    return aligned
