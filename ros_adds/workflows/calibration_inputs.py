"""Gathers each object's trajectories for a calibration from a recording."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ros_adds.calibration.problem import Problem, Solution
from ros_adds.calibration.refusals import GOOD_MOTION, LEAST_FRAMES
from ros_adds.calibration.trajectory import Track
from ros_adds.errors import InputError
from ros_adds.evaluation.diagnosis import of_names
from ros_adds.formats.bags.bag import Bag
from ros_adds.geometry.matrices import matrix
from ros_adds.geometry.pose import IDENTITY
from ros_adds.geometry.symmetry import Symmetry
from ros_adds.metrics.model import PointModel
from ros_adds.settings.config import Config
from ros_adds.settings.schema import Settings
from ros_adds.streams.buffers import Buffers
from ros_adds.streams.camera import View
from ros_adds.streams.messages import Source
from ros_adds.streams.plan import EstimatePlan, ObjectPlan
from ros_adds.streams.status import StreamStatus
from ros_adds.timing import NEVER, SECOND, SEGMENT, segment_of
from ros_adds.workflows.calibration_samples import Samples
from ros_adds.workflows.replay.parts import plan_recording
from ros_adds.workflows.replay.recording import Progress, Recording

_RESTING = 1e-3  # in metres, and in each number of a quaternion


class Gathered(NamedTuple):
    problems: list[Problem]  # in each, all that its set-up has is free
    cameras: dict[str, tuple[object, ...]]  # by object; equal for those that one camera sees
    failures: dict[str, str]
    damage: list[str]
    views: dict[str, tuple[View, str]]  # by object, with the CameraInfo's topic


def gather(
    bags: Sequence[Bag],
    config: Config,
    models: Mapping[str, PointModel],
    span: tuple[float, float],
    progress: Progress,
) -> Gathered:
    """Only the first segment is used."""
    plan = plan_recording(config, bags)
    sources, found = {}, Gathered([], {}, {}, [], {})
    for source in plan.estimates:
        if len(group := source.objects) == 1:
            sources[group[0]] = source
            continue
        cause = (
            f"'{group[0]}' and '{group[1]}' share their estimates, which cannot be told apart "
            "before calibration. Record and calibrate one instance at a time."
        )
        found.failures.update(dict.fromkeys(group, cause))
    with Recording(bags, plan, progress) as recording:
        buffers, samples = Buffers(plan, recording.reach), {}
        for name, source in sources.items():
            own = plan.objects[name]
            seen = recording.estimates(source)
            samples[name] = Samples(own.settings, buffers.truth(own), buffers.camera(own), seen)
        origin = recording.origins()[0]
        start, end = (origin + round(np.clip(x, -1e10, 1e10) * SECOND) for x in span)
        indexed = {n for n, s in sources.items() if recording.overview(s, lambda x: x).is_indexed}
        for since, until in _replayed(recording, buffers):
            for each in samples.values():
                each.take(since, until, range(start, end + 1))
    found.damage.extend(recording.damage)
    for name, taken in samples.items():
        settings = config.objects[name]
        try:
            _check_names(sources[name], plan.objects[name], recording.status())
            problem = _problem(name, settings, taken)
            problem = _without_clock(problem) if name in indexed else problem
        except InputError as error:
            found.failures[name] = str(error)
            continue
        if taken.view:
            found.views[name] = taken.view
        forms = settings.symmetry
        symmetry = models[name].symmetry if name in models else Symmetry.parse(forms or ())
        found.problems.append(replace(problem, symmetry=symmetry, start=origin))
        world = settings.ground_truth_frame or taken.world
        found.cameras[name] = taken.frame, world, settings.camera_pose, problem.mount, problem.free
    return found


def _replayed(recording: Recording, buffers: Buffers) -> Iterator[tuple[int, int]]:
    """One span of the first segment after another, while the buffers hold all around it."""
    since = NEVER
    for now, placed in recording.replay():
        buffers.add(placed)
        if segment_of(now):
            break
        if (until := now - recording.lookahead) > since + SECOND:
            yield since, until
            since = until
            buffers.prune(now)
    yield since, SEGMENT // 2


def _check_names(estimates: EstimatePlan, own: ObjectPlan, status: StreamStatus) -> None:
    sources = [(estimates.source, status.estimates[estimates].names)]
    for body in (own.truth, own.carrier):
        if body and isinstance(body.source, Source):
            sources.append((body.source, status.bodies[body].names))
    if causes := [notice.text for source in sources for notice in of_names(*source)]:
        raise InputError(" ".join(causes))


def _problem(name: str, settings: Settings, samples: Samples) -> Problem:
    _require(len(samples.estimates), "usable estimates")
    poses, through_tf, carrier = samples.bodies, samples.uses_tree, None
    if not poses:
        carrier = samples.carrier.take() if len(samples.carrier) >= LEAST_FRAMES else None
        rests = not _moves(carrier)
        through_tf = not rests or bool(settings.camera_pose or settings.world_offset)
        # Otherwise it is a fixed camera, wherever TF has it.
        poses, carrier = (
            (samples.beside_carrier, carrier) if through_tf else (samples.unjoined, None)
        )
    _require(len(poses), "poses of ground truth that the camera can be related to")
    body, estimates = poses.take(), samples.estimates.take().as_trajectory()
    _require(min(len(body), len(estimates)), "distinct stamps")
    is_mounted = through_tf and not settings.camera_pose
    unknowns = ["time_offset"] if is_mounted else ["time_offset", "camera_offset"]
    unknowns += ["world_offset", "object_offset"] if carrier else ["object_offset"]
    offsets = (settings.camera_offset, settings.world_offset, settings.object_offset)
    camera, world, model = (matrix(each or IDENTITY) for each in offsets)
    given = Solution(0, camera, world, model, settings.time_drift)
    mount = f"{settings.tf_topics[0]}:{samples.frame}" if is_mounted and samples.has_mount else None
    arm = samples.arm.take().smoothed() if len(samples.arm) >= LEAST_FRAMES else carrier
    problem = Problem(
        name, body.smoothed(), estimates, settings.max_gap, given, tuple(unknowns), carrier, mount
    )
    return replace(problem, arm=arm) if samples.may_use_tf and _moves(arm) else problem


def _moves(track: Track | None) -> bool:
    return track is not None and bool(np.ptp(track.samples, axis=0).max() >= _RESTING)


def _without_clock(problem: Problem) -> Problem:
    """Each estimate meets the truth of its own index, and nothing is interpolated."""
    is_paired = np.isin(problem.estimates.times + problem.shift_of(0), problem.body.times)
    _require(int(is_paired.sum()), "pairs of poses")
    return replace(
        problem,
        estimates=problem.estimates.part(is_paired),
        max_gap=np.inf,
        given=problem.given._replace(drift=0.0),
        free=tuple(name for name in problem.free if name != "time_offset"),
        has_clock=False,
    )


def _require(count: int, what: str) -> None:
    if count < LEAST_FRAMES:
        raise InputError(
            f"The recording has {count} {what}, and calibration needs {LEAST_FRAMES}. {GOOD_MOTION}"
        )
