"""Gathers the two trajectories of a calibration from a recording."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path

from ros_adds.calibration.problem import UNKNOWNS, Problem, Solution, Trajectory
from ros_adds.calibration.refusals import GOOD_MOTION, LEAST_FRAMES
from ros_adds.errors import InputError
from ros_adds.evaluation.diagnosis import of_names
from ros_adds.evaluation.policy import Policy
from ros_adds.formats.bags.bag import Bag
from ros_adds.geometry.matrices import matrix
from ros_adds.geometry.pose import IDENTITY, SECOND, Pose, compose, normalised
from ros_adds.settings.config import Config
from ros_adds.streams.estimates import Estimate
from ros_adds.streams.inputs import Inputs
from ros_adds.streams.instances import instance_groups
from ros_adds.streams.lookup import LookupFailure, TruthLookup
from ros_adds.streams.status import EstimateStatus, TruthStatus
from ros_adds.streams.timeline import segment_of
from ros_adds.workflows.replay.parts import open_bags, resolver
from ros_adds.workflows.replay.recording import Progress, Recording

_GRID = SECOND // 200  # for a fixed frame, which has no stamps of its own


def read_problems(
    bags: Sequence[Path], config: Config, progress: Progress
) -> tuple[dict[str, Problem], list[str]]:
    """One problem for each object, and the damage to the input. Only the first segment is used."""
    with open_bags(bags) as opened:
        return _read_problems(opened, config, progress)


def _read_problems(
    bags: Sequence[Bag], config: Config, progress: Progress
) -> tuple[dict[str, Problem], list[str]]:
    lookahead = Policy.recording(config).lookahead
    inputs = Inputs(config.objects.values(), resolver(bags, config), lookahead)
    truths = {name: inputs.truth(settings) for name, settings in config.objects.items()}
    streams = {}
    for name, *others in instance_groups(config, inputs):
        if others:
            raise InputError(
                f"'{name}' and '{others[0]}' share their estimates, which cannot be told apart "
                "before calibration. Record and calibrate one instance at a time."
            )
        streams[name] = inputs.estimate_stream(config.objects[name])
    with Recording(bags, inputs, progress) as recording:
        estimates = {
            name: [each for each in recording.estimates(stream) if _is_in_first_segment(each)]
            for name, stream in streams.items()
        }
        for time in recording.replay():  # nothing prunes the buffers, so they keep it all
            if segment_of(time):
                break
    _check_names(inputs)
    problems = {name: _problem(name, config, truths[name], own) for name, own in estimates.items()}
    return problems, recording.damage


def _is_in_first_segment(estimate: Estimate) -> bool:
    return not (segment_of(estimate.time) or estimate.is_wild)


def _check_names(inputs: Inputs) -> None:
    sources: list[EstimateStatus | TruthStatus] = [stream.status() for stream in inputs.estimates]
    sources += [stream.status() for stream in inputs.ground_truths.values()]
    if causes := [notice.text for s in sources for notice in of_names(s.source, s.names)]:
        raise InputError(" ".join(causes))


def _problem(name: str, config: Config, truth: TruthLookup, found: list[Estimate]) -> Problem:
    settings = config.objects[name]
    seen = sorted((each for each in found if each.detections), key=attrgetter("time"))
    _require(len(seen), "usable estimates")
    frame = settings.estimate_frame or seen[0].detections[0].frame
    bare = truth.with_settings(replace(settings, object_offset=IDENTITY, camera_offset=None))
    stamps: Sequence[int] = bare.sample_times()
    if bare.is_fixed:
        stamps = range(seen[0].time, seen[-1].time, _GRID)[:1_000_000]
    samples = dict(_samples(bare, stamps, frame)) if settings.camera_offset is None else {}
    through_tf = bool(samples and bare.uses_tree and bare.camera is None)
    samples = samples or dict(_samples(bare, stamps, None))
    _require(len(samples), "poses of ground truth")
    free = tuple(
        unknown
        for unknown in UNKNOWNS
        if not config.was_given(name, unknown) and not (unknown == "camera_offset" and through_tf)
    )
    if not free:
        raise InputError(f"Nothing is left to find: leave out one of {', '.join(UNKNOWNS)}.")
    body = Trajectory.of(list(samples), list(samples.values()))
    poses = [
        compose(normalised(each.detections[0].pose), settings.estimate_offset) for each in seen
    ]
    estimates = Trajectory.of([each.stamp for each in seen], poses)
    _require(min(len(body), len(estimates)), "distinct stamps")
    given = Solution(0, matrix(settings.camera_offset or IDENTITY), matrix(settings.object_offset))
    problem = Problem(body, estimates, settings.max_gap, given, free)
    return replace(problem, given=given._replace(shift=problem.shift_of(settings.time_offset)))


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
