"""Gathers each object's trajectories for a calibration from a recording."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ros_adds.calibration.problem import Problem, Solution
from ros_adds.calibration.refusals import GOOD_MOTION, LEAST_FRAMES
from ros_adds.calibration.trajectory import Trajectory
from ros_adds.errors import InputError
from ros_adds.evaluation.diagnosis import of_names
from ros_adds.evaluation.policy import Policy
from ros_adds.formats.bags.bag import Bag
from ros_adds.geometry.matrices import matrix
from ros_adds.geometry.pose import IDENTITY, SECOND, Pose, compose, normalised
from ros_adds.geometry.symmetry import Symmetry
from ros_adds.metrics.model import Model
from ros_adds.settings.config import Config
from ros_adds.settings.schema import Settings
from ros_adds.streams.camera import View
from ros_adds.streams.estimates import Estimate, EstimateStream
from ros_adds.streams.inputs import Inputs
from ros_adds.streams.instances import instance_groups
from ros_adds.streams.lookup import LookupFailure, TruthLookup
from ros_adds.streams.timeline import segment_of
from ros_adds.workflows.replay.parts import resolver
from ros_adds.workflows.replay.recording import Progress, Recording

_GRID = SECOND // 200  # for a fixed frame, which has no stamps of its own
_RESTING = 1e-3  # metres and radians


class Gathered(NamedTuple):
    problems: list[Problem]  # in each, all that its set-up has is free
    cameras: dict[str, tuple[object, ...]]  # by object; equal for those that one camera sees
    failures: dict[str, str]
    damage: list[str]
    views: dict[str, tuple[View, str]]  # by object, with the CameraInfo's topic


def gather(
    bags: Sequence[Bag],
    config: Config,
    models: Mapping[str, Model],
    span: tuple[float, float],
    progress: Progress,
) -> Gathered:
    """Only the first segment is used."""
    inputs = Inputs(
        config.objects.values(), resolver(bags, config), Policy.recording(config).lookahead
    )
    truths = {name: inputs.truth(settings) for name, settings in config.objects.items()}
    cameras = {name: inputs.camera(settings) for name, settings in config.objects.items()}
    streams, found = {}, Gathered([], {}, {}, [], {})
    for group in instance_groups(config, inputs):
        if len(group) == 1:
            streams[group[0]] = inputs.estimate_stream(config.objects[group[0]])
            continue
        cause = (
            f"'{group[0]}' and '{group[1]}' share their estimates, which cannot be told apart "
            "before calibration. Record and calibrate one instance at a time."
        )
        found.failures.update(dict.fromkeys(group, cause))
    with Recording(bags, inputs, progress) as recording:
        estimates = {
            name: list(filter(_is_usable, recording.estimates(s))) for name, s in streams.items()
        }
        for time in recording.replay():  # nothing prunes the buffers, so they keep it all
            if segment_of(time):
                break
    found.damage.extend(recording.damage)
    start, end = (recording.origins()[0] + limit * SECOND for limit in span)
    for name, stream in streams.items():
        settings, seen = config.objects[name], sorted(estimates[name], key=attrgetter("time"))
        try:
            _check_names(stream, truths[name])
            _require(len(seen), "usable estimates")
            stamps: Sequence[int] = truths[name].sample_times()
            if truths[name].is_fixed:
                stamps = range(seen[0].time, seen[-1].time, _GRID)[:1_000_000]
            stamps = [stamp for stamp in stamps if start <= stamp <= end]
            frame = settings.estimate_frame or seen[0].detections[0].frame
            problem = _problem(name, settings, truths[name], stamps, frame, seen)
        except InputError as error:
            found.failures[name] = str(error)
            continue
        camera = cameras[name]
        if camera and (view := camera.view(seen[0].time, frame, with_depth=False)):
            found.views[name] = view, camera.topics(frame)[0]
        forms = settings.symmetry
        symmetry = models[name].symmetry if name in models else Symmetry.parse(forms or ())
        found.problems.append(replace(problem, symmetry=symmetry))
        world = settings.ground_truth_frame or truths[name].body.buffer.frame_at(stamps[0])
        found.cameras[name] = frame, world, settings.camera_pose, problem.mount, problem.free
    return found


def _is_usable(estimate: Estimate) -> bool:
    return bool(estimate.detections) and not (segment_of(estimate.time) or estimate.is_wild)


def _check_names(stream: EstimateStream, truth: TruthLookup) -> None:
    sources = [
        (each.source, each.status().names) for each in (stream, truth.body, truth.camera) if each
    ]
    if causes := [notice.text for source in sources for notice in of_names(*source)]:
        raise InputError(" ".join(causes))


def _problem(
    name: str,
    settings: Settings,
    truth: TruthLookup,
    stamps: list[int],
    frame: str,
    seen: list[Estimate],
) -> Problem:
    plain = replace(settings, object_offset=IDENTITY, camera_offset=None, world_offset=None)
    bare, is_placed = (
        truth.with_settings(plain),
        settings.camera_offset and not settings.camera_pose,
    )
    samples = dict(_samples(bare, stamps, None if is_placed else frame))
    through_tf, carrier = bool(samples and bare.uses_tree), None
    if not samples and bare.unconnected:
        untracked = truth.with_settings(plain)
        untracked.camera = None
        samples = dict(_samples(untracked, stamps, None))
        rooted = dict(
            _samples(truth.with_settings(replace(plain, world_offset=IDENTITY)), stamps, frame)
        )
        carrier = _carrier(samples, rooted)
        rests = carrier is None or np.ptp(carrier.poses, axis=0).max() < _RESTING
        if rests and not (settings.camera_pose or settings.world_offset):
            carrier = None  # so it is a fixed camera, wherever TF has it
        else:
            samples, through_tf = {stamp: samples[stamp] for stamp in rooted}, True
    _require(len(samples), "poses of ground truth that the camera can be related to")
    body = Trajectory.of(list(samples), list(samples.values()))
    poses = [
        compose(normalised(each.detections[0].pose), settings.estimate_offset) for each in seen
    ]
    estimates = Trajectory.of([each.stamp for each in seen], poses)
    _require(min(len(body), len(estimates)), "distinct stamps")
    is_mounted = through_tf and not settings.camera_pose
    unknowns = [
        "time_offset",
        *["camera_offset"] * (not is_mounted),
        *["world_offset"] * bool(carrier),
        "object_offset",
    ]
    offsets = (settings.camera_offset, settings.world_offset, settings.object_offset)
    camera, world, model = (matrix(each or IDENTITY) for each in offsets)
    given = Solution(0, camera, world, model, settings.time_drift)
    has_link = is_mounted and truth.has_parent(frame, next(iter(samples)))
    mount = f"{settings.tf_topics[0]}:{frame}" if has_link else None
    return Problem(
        name, body.smoothed(), estimates, settings.max_gap, given, tuple(unknowns), carrier, mount
    )


def _carrier(bodies: dict[int, Pose], rooted: dict[int, Pose]) -> Trajectory | None:
    """The camera in its tree's root, from the body as it is seen with no `world_offset`."""
    if len(rooted) < LEAST_FRAMES:
        return None
    seen = Trajectory.of(list(rooted), list(rooted.values()))
    own = Trajectory.of(list(rooted), [bodies[stamp] for stamp in rooted])
    return replace(seen, poses=own.poses @ np.linalg.inv(seen.poses))


def _samples(
    truth: TruthLookup, stamps: Sequence[int], frame: str | None
) -> Iterator[tuple[int, Pose]]:
    for stamp in stamps:
        if not isinstance(pose := truth.at(stamp, frame), LookupFailure):
            yield stamp, pose


def _require(count: int, what: str) -> None:
    if count < LEAST_FRAMES:
        raise InputError(
            f"The recording has {count} {what}, and calibration needs {LEAST_FRAMES}. {GOOD_MOTION}"
        )
