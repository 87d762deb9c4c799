"""Names mistakes in the set-up, each in a sentence with its evidence and remedy."""

import math
from collections.abc import Iterator, Mapping

from ros_adds import limits
from ros_adds.errors import listing, suggestion
from ros_adds.evaluation.aligner import AlignerStatus
from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.evaluation.notices import Level, Notice
from ros_adds.evaluation.rows import JUDGED, Status
from ros_adds.evaluation.target import Target
from ros_adds.evaluation.totals import Unseen, recall_range
from ros_adds.geometry.pose import IDENTITY, apart
from ros_adds.metrics.table import Needs
from ros_adds.streams.messages import Source
from ros_adds.streams.plan import EstimatePlan
from ros_adds.streams.status import BodyStatus, EstimateStatus, NameStatus, StreamStatus
from ros_adds.timing import SECOND, stamp_of

_MANY = 5


def diagnose(evaluator: Evaluator, streams: StreamStatus) -> list[Notice]:
    """What is wrong with the streams now or, for a recording, was wrong at any time."""
    notices: list[Notice] = []
    whole_run = evaluator.sees_whole_run
    for source, aligner in evaluator.aligners.items():
        stream = streams.estimates[source]
        notices += _of_estimates(source, stream, aligner.status(), whole_run=whole_run)
    for body, status in streams.bodies.items():
        assert isinstance(body.source, Source)
        notices += _of_ground_truth(body.source, status, whole_run=whole_run)
        if evaluator.buffers.bodies[body].buffer.is_too_fast:
            text = f"{body.source} exceeds {limits.MESSAGE_RATE:,} poses a second. Lower its rate."
            notices.append(Notice("too_fast", Level.WARNING, str(body.source), text))
    for target in evaluator.targets.values():
        counts = evaluator.totals[target.name].counts
        notices += _of_target(target, counts)
        notices += _of_counting(target.name, counts, evaluator.unseen(target.name))
    if streams.restarts:
        text = (
            f"The clock started anew {streams.restarts} times, as when a bag loops or a simulator "
            "is reset. Each stretch is paired by itself."
        )
        notices.append(Notice("restart", Level.NOTE, "clock", text))
    if streams.has_too_many_frames:
        text = (
            f"TF has named more than {limits.TREE_FRAMES:,} frames, so some are dropped. Stop the "
            "publisher that keeps making up new names."
        )
        notices.append(Notice("too_many_frames", Level.WARNING, "/tf", text))
    for frame in filter(None, [tree.contested for tree in evaluator.buffers.trees.values()]):
        text = (
            f"/tf and /tf_static both place the frame '{frame}', and differently, so frames that "
            "need it are not judged. Stop the publisher that is wrong."
        )
        notices.append(Notice("contested_frame", Level.ERROR, frame, text))
    return list(dict.fromkeys(notices))


def diagnose_errors(evaluator: Evaluator) -> list[Notice]:
    """What the scored frames suggest. Nothing is ever corrected by itself."""
    biases = [
        Notice(code, Level.ERROR if code == "units" else Level.WARNING, name, f"{name}: {text}")
        for name, scorer in evaluator.scorers.items()
        for code, text in evaluator.biases[name].findings(scorer)
    ]
    return [*biases, *_of_truth_errors(evaluator)]


def _of_truth_errors(evaluator: Evaluator) -> Iterator[Notice]:
    """No distance on the model changes by more than the ground truth is off."""
    for name, scorer in evaluator.scorers.items():
        totals, doubt = evaluator.totals[name], scorer.settings.truth_error
        column = scorer.deciding if scorer.deciding.endswith("_m") else "adds_m"
        threshold, judged = scorer.thresholds[column], sum(totals.counts[each] for each in JUDGED)
        if doubt > threshold / 3 and judged:
            low, high = (
                totals.columns[column].count_below(threshold + d) / judged for d in (-doubt, doubt)
            )
            recall = "recall" if column == scorer.deciding else "recall by ADD-S"
            text = (
                f"{name}: the ground truth may itself be {doubt * 1e3:.1f} mm off, at a threshold "
                f"of {threshold * 1e3:.1f} mm, so {recall} may lie between {low:.2f} and "
                f"{high:.2f}. Calibrate on a longer recording, with more turns."
            )
            yield Notice("uncertain_truth", Level.WARNING, name, text)


def of_names(source: Source, names: NameStatus, *, whole_run: bool = True) -> Iterator[Notice]:
    seen = names.seen
    if names.was_ambiguous if whole_run else names.is_ambiguous:
        text = (
            f"{source} holds several poses ({listing(seen)}) where one is needed. Choose one, as "
            f"in '{source.origin}:{next(iter(seen), 'NAME')}'."
        )
        yield Notice("ambiguous_name", Level.ERROR, str(source), text)
    elif source.name and seen and not names.found:
        text = (
            f"'{source.name}' has not appeared in {source.origin}; check the name after the colon. "
            f"Names seen there: {listing(seen)}.{suggestion(source.name, seen)}"
        )
        yield Notice("wrong_name", Level.ERROR, str(source), text)
    elif names.lacks_orientation:
        text = (
            f"{source} gives no orientation, as for a single marker or a 2D detection, and ADD-S "
            "needs one. Track a body of three markers or more, or name a source of whole poses."
        )
        yield Notice("no_orientation", Level.ERROR, str(source), text)


def _of_zero_stamps(subject: str) -> Notice:
    text = f"{subject} leaves its stamps at zero, so the time of receipt is used. Stamp them."
    return Notice("zero_stamps", Level.NOTE, subject, text)


def _of_estimates(
    plan: EstimatePlan, stream: EstimateStatus, status: AlignerStatus, *, whole_run: bool
) -> Iterator[Notice]:
    subject = str(plan.source)
    yield from of_names(plan.source, stream.names, whole_run=whole_run)
    if stream.is_unstamped:
        yield _of_zero_stamps(subject)
    if (behind := status.clock_difference) is not None:
        text = (
            f"The stamps of {subject} lie {abs(behind) / SECOND:.3f} s "
            f"{'before' if behind > 0 else 'after'} the ground truth's and never meet them, so the "
            "two use different clocks. Set `time_offset` to about "
            f"{(behind + plan.offset.constant) / SECOND:.3f}, or run `ros-adds calibrate`; if the "
            "estimator is really that late, raise `max_latency`."
        )
        yield Notice("two_clocks", Level.ERROR, subject, text)
    if step := stream.lone_step:
        own, other = (subject, "the ground truth") if step > 0 else ("the ground truth", subject)
        text = (
            f"The clock of {own} stepped back by {abs(step) / SECOND:.1f} s and that of {other} "
            "did not, so later estimates miss their moment. Synchronise the clocks. Then call "
            "~/reset, or score the part before the step with --end."
        )
        yield Notice("clock_step", Level.ERROR, subject, text)
    if status.rate.is_lacking:
        sent = f"only {stream.frames} estimates, too few" if stream.frames else "nothing from which"
        text = (
            f"{subject} sent {sent} to learn its rate, so the frames that it missed cannot be "
            "counted. Set `expected_rate`, to 0 if it runs on request."
        )
        yield Notice("unknown_rate", Level.ERROR if whole_run else Level.WARNING, subject, text)
    if status.repeats >= max(_MANY, stream.frames / 4):
        if status.whole_seconds == status.repeats:
            yield _of_whole_seconds(subject)
        else:
            text = (
                f"{status.repeats} of the {stream.frames} estimates of {subject} have the stamp of "
                "an earlier one and another pose, and are not judged. Stamp each with its own "
                "image's time, and send all instances in one message."
            )
            yield Notice("repeated_stamps", Level.WARNING, subject, text)
    for name in status.contradicted_cameras:
        text = (
            f"{name}: by the CameraInfo, some estimates lie outside the image, so no frame counts "
            "as out of view. Check that its frame is the optical one, and that it is not a crop's."
        )
        yield Notice("camera", Level.WARNING, name, text)


def _of_whole_seconds(subject: str) -> Notice:
    text = (
        f"The stamps of {subject} are too coarse: they are whole seconds, and many poses share "
        "each. Record or save them again with their fraction, to a millisecond or finer."
    )
    return Notice("coarse_stamps", Level.ERROR, subject, text)


def _of_ground_truth(source: Source, status: BodyStatus, *, whole_run: bool) -> Iterator[Notice]:
    subject = str(source)
    yield from of_names(source, status.names, whole_run=whole_run)
    if status.is_unstamped:
        yield _of_zero_stamps(subject)
    if frozen := status.longest_freeze if whole_run else status.frozen_for:
        text = (
            f"{subject} repeated its last pose for {frozen / SECOND:.1f} s, like a tracker that "
            "has lost the body, and that is not used as ground truth. For a simulator, set "
            "`drop_repeats` to false."
        )
        yield Notice("frozen", Level.WARNING, subject, text)
    if status.whole_seconds >= _MANY:
        yield _of_whole_seconds(subject)
    if status.bunched >= _MANY:
        text = (
            f"{subject} is stamped on arrival, and arrives in bunches. {status.bunched} samples "
            f"were spread back at its usual period, by up to {status.longest_bunch / 1e6:.0f} ms. "
            "For exact times, let the driver use the tracker's own stamps."
        )
        yield Notice("bunched_stamps", Level.NOTE, subject, text)
    if status.jumps:
        time, motion, _ = status.jumps[0]
        metres, radians = apart(IDENTITY, motion)
        text = (
            f"{subject} jumped {len(status.jumps)} times and stayed, first by {metres * 1e3:.0f} "
            f"mm and {math.degrees(radians):.0f}° at {stamp_of(time) / SECOND:.1f} s. That "
            "is taken as real. If the tracker confused its markers, one side of the jump is wrong: "
            "leave it out with --start or --end."
        )
        yield Notice("jump", Level.WARNING, subject, text)
    for step in status.clock_steps[:1]:
        text = (
            f"The clock of {subject} stepped {'back' if step.size > 0 else 'ahead'} by "
            f"{abs(step.size) / SECOND:.2f} s at the stamp {stamp_of(step.before) / SECOND:.1f} s. "
            "Unless the estimator's did too, `time_offset` holds on one side only. Synchronise the "
            "clocks before you record."
        )
        yield Notice("clock_jump", Level.WARNING, subject, text)
    if status.swaps:
        live = "" if whole_run else ", but for those of over a second, which were scored before"
        text = (
            f"{subject} jumped and returned {status.swaps} times, as when markers are swapped or a "
            f"tag flips. Those stretches are not used as ground truth{live}. Place the markers "
            "less symmetrically."
        )
        yield Notice("swaps", Level.WARNING, subject, text)
    if status.is_fixture:
        text = (
            f"{subject} has never changed, so it is taken as a fixture. If the body moves, the "
            "tracker has lost it."
        )
        yield Notice("fixture", Level.NOTE, subject, text)


def _of_counting(name: str, counts: Mapping[str, int], unseen: Unseen) -> Iterator[Notice]:
    low, high = recall_range(counts, unseen) or (0, 0)
    if low < high:
        text = (
            f"{name}: the stamps allow two readings. Recall is {low:.2f} if the estimator failed "
            f"on the frames in its uneven gaps, and {high:.2f} if it was only busy. Set "
            "`expected_rate` to the rate that it owes, or to 0 if it reports each failure itself."
        )
        yield Notice("unclear_rate", Level.WARNING, name, text)
    outside = counts[Status.OUT_OF_VIEW]
    frames = outside + counts[Status.SCORED] + counts[Status.MISSED]
    if outside > frames / 10:
        text = (
            f"{name}: by the CameraInfo, the object was out of view in {outside / frames:.0%} of "
            f"the frames, which are left out. With them, recall is {counts['correct'] / frames:.2f}"
            ". To count them as missed, set `camera_info` to ''."
        )
        yield Notice("out_of_view", Level.NOTE, name, text)


def _of_target(target: Target, counts: Mapping[str, int]) -> Iterator[Notice]:
    name = target.name
    for text in target.model.warnings:
        yield Notice("model", Level.WARNING, name, f"{name}: {text}")
    if target.camera is not None and target.camera.fault:
        is_wanted = target.camera.topic or target.settings.needs >= Needs.CAMERA
        level = Level.WARNING if is_wanted else Level.NOTE
        yield Notice("camera", level, name, f"{name}: {target.camera.fault}")
    if target.truth.unconnected and counts[Status.NO_TRANSFORM]:
        frame, world = target.truth.unconnected
        text = (
            f"{name}: nothing relates the frame '{frame}' to the ground truth's frame '{world}'. "
            "Publish the transform on /tf or /tf_static, name other topics in `tf_topics`, or set "
            "`camera_offset` or `world_offset` (`ros-adds calibrate` finds them); if a frame_id is "
            "wrong or empty, set `estimate_frame` or `ground_truth_frame`."
        )
        yield Notice("unconnected_frames", Level.ERROR, name, text)
