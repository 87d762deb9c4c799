"""Names mistakes in the set-up, each in a sentence with its evidence and remedy."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ros_adds import limits
from ros_adds.errors import suggestion
from ros_adds.evaluation.aligner import Aligner
from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.evaluation.rows import NO_TRANSFORM
from ros_adds.evaluation.target import Target
from ros_adds.geometry.pose import SECOND
from ros_adds.streams.ground_truth import Tracker
from ros_adds.streams.selector import Selector

NOTE, WARNING, ERROR = "note", "warning", "error"


class Notice(NamedTuple):
    code: str
    level: str  # an error means that frames cannot be judged
    subject: str
    text: str


def diagnose(evaluator: Evaluator) -> list[Notice]:
    """What is wrong with the streams now or, for a recording, was wrong at any time."""
    notices: list[Notice] = []
    for aligner in evaluator.aligners:
        notices += _of_estimates(aligner, evaluator)
    for tracker in evaluator.wiring.trackers.values():
        notices += _of_tracker(tracker, evaluator.recorded)
    for target in evaluator.targets.values():
        notices += _of_target(target, evaluator)
    if any(tree.overflowed for tree in evaluator.wiring.trees):
        text = (
            f"TF has named more than {limits.TREE_FRAMES:,} frames, so some are dropped. Stop the "
            "publisher that keeps making up new names."
        )
        notices.append(Notice("too_many_frames", WARNING, "/tf", text))
    return list(dict.fromkeys(notices))


def diagnose_errors(evaluator: Evaluator) -> list[Notice]:
    """What the scored frames suggest. Nothing is ever corrected by itself."""
    return [
        Notice(code, WARNING, name, f"{name}: {text}")
        for name, target in evaluator.targets.items()
        for code, text in evaluator.biases[name].findings(target.threshold_m)
    ]


def listing(names: Iterable[str]) -> str:
    return ", ".join(sorted(names)) or "none"


def _clock_difference(aligner: Aligner, recorded: bool) -> int | None:
    """How far the estimates trail the ground truth, if that can only be a second clock."""
    first, latest = aligner.first, aligner.newest
    truth_first, truth_newest = aligner.silences.truth_first, aligner.silences.truth_newest
    if first is None or latest is None or truth_first is None or truth_newest is None:
        return None
    if recorded:
        early, late = sorted((first.time, latest.time))
        is_apart = not aligner.segment and (late < truth_first or early > truth_newest)
        return truth_first - first.time if is_apart else None
    # A tracker that has stopped leaves its stamps behind too, so times of arrival are compared.
    behind, delay = truth_newest - latest.time, aligner.targets[0].truth.body.delay
    if delay is not None and latest.delay is not None:
        behind = latest.delay - aligner.offset - delay
    is_far = abs(behind) > aligner.targets[0].settings.max_latency * SECOND
    return behind if is_far and aligner.strays_in_a_row >= 3 else None


def _of_names(selector: Selector) -> Iterator[Notice]:
    source, seen = selector.source, selector.names_seen
    if selector.ambiguous:
        text = (
            f"{source} holds several poses ({listing(seen)}) where one is needed. Choose one, as "
            f"in '{source.topic}:{min(seen, default='NAME')}'."
        )
        yield Notice("ambiguous_name", ERROR, str(source), text)
    elif source.name and seen and not selector.ever_found:
        text = (
            f"'{source.name}' has not appeared in {source.topic}; check the name after the colon. "
            f"Names seen there: {listing(seen)}.{suggestion(source.name, seen)}"
        )
        yield Notice("wrong_name", ERROR, str(source), text)


def _of_zero_stamps(subject: str) -> Notice:
    text = f"{subject} leaves its stamps at zero, so the time of receipt is used. Stamp them."
    return Notice("zero_stamps", NOTE, subject, text)


def _of_estimates(aligner: Aligner, evaluator: Evaluator) -> Iterator[Notice]:
    subject = str(aligner.selector.source)
    yield from _of_names(aligner.selector)
    if aligner.zero_stamps.replaced:
        yield _of_zero_stamps(subject)
    if (behind := _clock_difference(aligner, evaluator.recorded)) is not None:
        text = (
            f"The stamps of {subject} lie {abs(behind) / SECOND:.3f} s "
            f"{'before' if behind > 0 else 'after'} the ground truth's and never meet them, so the "
            "two use different clocks. Set `time_offset` to about "
            f"{(behind + aligner.offset) / SECOND:.3f}, or run `ros-adds calibrate`; if the "
            "estimator is really that late, raise `max_latency`."
        )
        yield Notice("two_clocks", ERROR, subject, text)
    is_quiet = aligner.newest is not None and evaluator.now - aligner.newest.received > 5 * SECOND
    learns = aligner.targets[0].settings.expected_rate is None
    if (
        learns
        and is_quiet
        and aligner.cadence.period is None
        and aligner.silences.initial is not None
    ):
        text = (
            f"{subject} sent only {aligner.count} estimates, too few to learn its rate, so its "
            "silence is not counted as missed frames. Set `expected_rate`."
        )
        yield Notice("unknown_rate", WARNING, subject, text)


def _of_tracker(tracker: Tracker, recorded: bool) -> Iterator[Notice]:
    subject, history = str(tracker.selector.source), tracker.history
    yield from _of_names(tracker.selector)
    if tracker.zero_stamps.replaced:
        yield _of_zero_stamps(subject)
    frozen = tracker.longest_freeze if recorded else tracker.frozen_for
    if frozen > history.spans.max_gap:
        text = (
            f"{subject} repeated its last pose for {frozen / SECOND:.1f} s, like a tracker that "
            "has lost the body, and that is not used as ground truth. For a simulator, set "
            "`drop_repeats` to false."
        )
        yield Notice("frozen", WARNING, subject, text)
    if tracker.never_changed and not history.just_begun:
        text = (
            f"{subject} has never changed, so it is taken as a fixture. If the body moves, the "
            "tracker has lost it."
        )
        yield Notice("fixture", NOTE, subject, text)
    if history.too_fast:
        text = f"{subject} exceeds {limits.MESSAGE_RATE:,} poses a second. Lower its rate."
        yield Notice("too_fast", WARNING, subject, text)


def _of_target(target: Target, evaluator: Evaluator) -> Iterator[Notice]:
    name = target.name
    for text in target.model.warnings:
        yield Notice("model", WARNING, name, f"{name}: {text}")
    if target.camera is not None and target.camera.fault:
        yield Notice("camera", WARNING, name, f"{name}: {target.camera.fault}")
    if target.truth.unconnected and evaluator.totals[name].counts[NO_TRANSFORM]:
        frame, world = target.truth.unconnected
        text = (
            f"{name}: nothing relates the frame '{frame}' to the ground truth's frame '{world}'. "
            "Publish the transform on /tf or /tf_static, or set `camera_offset` (`ros-adds "
            "calibrate` finds it); if a frame_id is wrong or empty, set `estimate_frame` or "
            "`ground_truth_frame`."
        )
        yield Notice("unconnected_frames", ERROR, name, text)
