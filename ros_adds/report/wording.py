"""A summary in words, for a terminal and for the pages."""

import re
import shlex
from collections.abc import Iterable, Iterator

from ros_adds.evaluation.totals import FLIP_DEGREES, Episode, Figures
from ros_adds.formats.results.schema import ObjectFigures, StoredNotice, Summary
from ros_adds.metrics.table import METRICS


def share(value: float | None) -> str:
    return "none" if value is None else f"{value:.4f}"


def millimetres(metres: float | None) -> str:
    return "none" if metres is None else f"{metres * 1000:.1f} mm"


def metric_names(metrics: Iterable[str]) -> str:
    return " or ".join(sorted({METRICS[metric].label.title for metric in metrics}))


def in_words(summary: Summary) -> list[str]:
    """The summary as lines for a terminal or a log."""
    objects, lines = summary["objects"], []
    for name, own in objects.items():
        lines += [f"{name}: {each['text']}" for each in own["findings"]]
        threshold = f"; threshold {millimetres(own['threshold_m'])}"
        lines += _figures_in_words(name, own, [own["metric"]], _counting(own), threshold)
        if own["absent_s"]:
            lines.append(f"  the object was away for {own['absent_s']:.1f} s")
        if (silence := own["initial_silence_s"] or 0) >= 1:
            lines.append(f"  the first estimate came {silence:.1f} s late")
    if len(objects) > 1:
        metrics = [own["metric"] for own in objects.values()]
        lines += _figures_in_words("all objects", summary["overall"], metrics)
    if episodes := summary["overall"]["episodes"]:
        lines.append("The longest losses:")
    for each in episodes:
        text = f"  {each['object']}, for {each['duration_s']:.1f} s from {each['start_s']:.1f} s"
        lines.append(f"{text}: {command}" if (command := play_command(each)) else text)
    return lines


def losses_in_words(part: Figures) -> str:
    text = f"losses {part['losses']}, one in every {part['time_between_losses_s']:.1f} s of holding"
    if part["recovery_s"] is None:
        return f"{text}; none ended"
    return f"{text}; it recovers in a median of {part['recovery_s']:.1f} s"


def play_command(episode: Episode) -> str | None:
    """From a second before it. The player takes only ROS 2's bags."""
    if episode["bag"] is None or episode["bag"].endswith(".bag"):
        return None
    offset = max(episode["start_s"] - 1, 0)
    return shlex.join(["ros2", "bag", "play", episode["bag"], "--start-offset", f"{offset:.1f}"])


def advised_once(notices: Iterable[StoredNotice]) -> Iterator[StoredNotice]:
    """Each object keeps its own evidence, without the sentences that another's notice had."""
    said: set[tuple[str, str]] = set()
    for notice in notices:
        evidence, *advice = re.split(r"(?<=\.) (?=[A-Z])", notice["text"])
        new = [each for each in advice if (notice["code"], each) not in said]
        said.update((notice["code"], each) for each in advice)
        yield {**notice, "text": " ".join([evidence, *new])}


def _counting(own: ObjectFigures) -> str:
    if not own["missed"] or (inferred := own["missed_inferred"]) is None:
        return ""
    evidence = {
        "given": f"the given rate of {own['rate_hz'] or 0:.4g} Hz",
        "stamps": f"gaps in its stamps, at about {own['rate_hz'] or 0:.4g} Hz",
        "rows": "the rows of the ground truth",
    }.get(own["rate_from"] or "")
    return (
        f"  of the {own['missed']} missed frames, the estimator reported {own['missed'] - inferred}"
        f", and {inferred} were inferred{f' from {evidence}' if inferred and evidence else ''}"
    )


def _figures_in_words(
    name: str, part: Figures, metrics: list[str], counting: str = "", threshold: str = ""
) -> Iterator[str]:
    yield (
        f"{name}: recall {share(part['recall'])} ({part['correct']} correct of "
        f"{part['scored']} scored and {part['missed']} missed) by {metric_names(metrics)}, "
        f"AUC {share(part['auc'])} of ADD-S, coverage {share(part['coverage'])}"
    )
    if interval := part["recall_interval"]:
        yield f"  at 95%, recall lies between {interval[0]:.2f} and {interval[1]:.2f}"
    if (readings := part["recall_range"]) and readings[0] < readings[1]:
        yield f"  the stamps allow any recall from {readings[0]:.2f} to {readings[1]:.2f}"
    if counting:
        yield counting
    yield f"  precision {share(part['precision'])} of the scored frames"
    if part["graspable"] is not None:
        on_arrival = part["graspable_on_arrival"]
        still = "" if on_arrival is None else f", and still so on arrival {share(on_arrival)}"
        yield f"  graspable {share(part['graspable'])}{still}"
    for title, groups, fewest in (("motion", part["by_motion"], 2), ("label", part["by_label"], 1)):
        if len(groups) >= fewest:
            listed = ", ".join(f"{key} {own['recall']:.2f}" for key, own in groups.items())
            yield f"  recall by {title}: {listed:.400}"
    if part["losses"]:
        yield f"  {losses_in_words(part)}"
    adds = part["adds_m"]
    yield (
        f"  ADD-S mean {millimetres(adds['mean'])}, median {millimetres(adds['median'])}, "
        f"p95 {millimetres(adds['p95'])}, max {millimetres(adds['max'])}{threshold}"
    )
    yield (
        f"  recall at 2 cm of ADD-S {share(part['recall_2cm'])}, at 5 cm and 5° "
        f"{share(part['recall_5cm_5deg'])}"
    )
    for title, by_metric in (("recall", part["recalls"]), ("AUC", part["aucs"])):
        if len(by_metric) > 1:
            listed = ", ".join(f"{m} {share(value)}" for m, value in by_metric.items())
            yield f"  {title} by metric: {listed}"
    if part["hidden_flips"]:
        yield (
            f"  hidden flips: {part['hidden_flips']} (frames that pass ADD-S yet are turned "
            f"wrongly by over {FLIP_DEGREES:.0f}°)"
        )
    if left_out := [f"{count} {status}" for status, count in part["skipped"].items() if count]:
        yield f"  left out: {', '.join(left_out)}"
