"""Gathers the two trajectories of a calibration from a recording."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ros_adds.calibration.problem import UNKNOWNS, Problem, Solution, Trajectory
from ros_adds.calibration.refusals import GOOD_MOTION, LEAST_FRAMES
from ros_adds.errors import InputError
from ros_adds.evaluation.aligner import Aligner
from ros_adds.evaluation.diagnosis import ERROR, diagnose
from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.geometry.matrices import matrix
from ros_adds.geometry.pose import IDENTITY, SECOND, Pose, compose, normalised
from ros_adds.metrics.model import Model
from ros_adds.settings.config import Config
from ros_adds.streams.lookup import Lack, Truth
from ros_adds.workflows.replay.recording import Progress, Recording, resolve

_GRID = SECOND // 200  # for a fixed frame, which has no stamps of its own


def read_problems(
    bags: Sequence[Path], config: Config, progress: Progress
) -> tuple[dict[str, Problem], list[str]]:
    """One problem for each object, and the damage to the input. Only the first segment is used."""
    unused = Model([[0, 0, 0], [1, 0, 0]], search="open3d")  # nothing is scored
    evaluator = Evaluator(config, dict.fromkeys(config.objects, unused), resolve, recorded=True)
    with Recording(bags, evaluator, progress) as recording:
        for epoch, _, topic, messages in recording.events():
            if epoch:
                break
            for message, arrival in messages:  # without `align`, the histories keep everything
                evaluator.add(topic, message, arrival)
    problems = {each.targets[0].name: _problem(each, evaluator) for each in evaluator.aligners}
    return problems, recording.damage


def _problem(aligner: Aligner, evaluator: Evaluator) -> Problem:
    target, *others = aligner.targets
    if others:
        raise InputError(
            f"'{target.name}' and '{others[0].name}' share their estimates, which cannot be told "
            "apart before calibration. Record and calibrate one instance at a time."
        )
    settings = target.settings
    seen = [] if aligner.selector.ambiguous else [each for each in aligner.pending if each.poses]
    _require(len(seen), "usable estimates", evaluator)
    frame = settings.estimate_frame or seen[0].poses[0][1]
    bare = target.truth.with_settings(replace(settings, object_offset=IDENTITY, camera_offset=None))
    stamps: Sequence[int] = bare.body.history.stamps
    if bare.body.fixed:
        stamps = range(seen[0].time, seen[-1].time, _GRID)[:1_000_000]
    samples = dict(_samples(bare, stamps, frame)) if settings.camera_offset is None else {}
    through_tf = bool(samples and bare.uses_tree and bare.camera is None)
    samples = samples or dict(_samples(bare, stamps, None))
    _require(len(samples), "poses of ground truth", evaluator)
    free = tuple(
        name
        for name in UNKNOWNS
        if not evaluator.config.was_given(target.name, name)
        and not (name == "camera_offset" and through_tf)
    )
    if not free:
        raise InputError(f"Nothing is left to find: leave out one of {', '.join(UNKNOWNS)}.")
    body = Trajectory.of(list(samples), list(samples.values()))
    poses = [compose(normalised(each.poses[0][3]), settings.estimate_offset) for each in seen]
    estimates = Trajectory.of([each.stamp for each in seen], poses)
    _require(min(len(body), len(estimates)), "distinct stamps", evaluator)
    given = Solution(0, matrix(settings.camera_offset or IDENTITY), matrix(settings.object_offset))
    problem = Problem(body, estimates, settings.max_gap, given, free)
    return replace(problem, given=given._replace(shift=problem.shift_of(settings.time_offset)))


def _samples(truth: Truth, stamps: Sequence[int], frame: str | None) -> Iterator[tuple[int, Pose]]:
    for stamp in stamps:
        if not isinstance(pose := truth.at(stamp, frame), Lack):
            yield stamp, pose


def _require(count: int, what: str, evaluator: Evaluator) -> None:
    if count < LEAST_FRAMES:
        causes = [
            notice.text
            for notice in diagnose(evaluator)
            if notice.level == ERROR and notice.code != "two_clocks"
        ]
        raise InputError(
            f"The recording has {count} {what}, and calibration needs {LEAST_FRAMES}. "
            + " ".join(causes or [GOOD_MOTION])
        )
