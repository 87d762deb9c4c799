"""A summary and a study in words, for a terminal and for the pages."""

from collections.abc import Iterable, Iterator

from ros_adds.evaluation.totals import FLIP_DEGREES
from ros_adds.formats.results.summary import Json
from ros_adds.metrics.table import METRICS


def share(value: float | None) -> str:
    return "none" if value is None else f"{value:.4f}"


def millimetres(metres: float | None) -> str:
    return "none" if metres is None else f"{metres * 1000:.1f} mm"


def metric_names(metrics: Iterable[str]) -> str:
    return " or ".join(sorted({METRICS[metric].label.title for metric in metrics}))


def _counting(part: Json) -> str:
    if not part.get("rate_hz"):
        return ""
    origin = "as given" if part["rate_from"] == "given" else "going by the stamps"
    return f"; missed frames were counted at {part['rate_hz']:.4g} Hz, {origin}"


def in_words(summary: Json) -> list[str]:
    """The summary as lines for a terminal or a log."""
    parts = dict(summary["objects"])
    if len(parts) > 1:
        parts["all objects"] = summary["overall"]
    lines = []
    for name, part in parts.items():
        adds = part["adds_m"]
        metrics = {
            each["metric"] for each in ([part] if "metric" in part else summary["objects"].values())
        }
        lines += [f"{name}: {each['text']}" for each in part.get("findings", [])]
        lines += [
            f"{name}: recall {share(part['recall'])} ({part['correct']} correct of "
            f"{part['scored']} scored and {part['missed']} missed) by {metric_names(metrics)}, "
            f"AUC {share(part['auc'])} of ADD-S, coverage {share(part['coverage'])}",
            *[
                f"  at 95%, recall lies between {low:.2f} and {high:.2f}"
                for low, high in filter(None, [part["recall_interval"]])
            ],
            f"  precision {share(part['precision'])} of the scored frames{_counting(part)}",
            f"  ADD-S mean {millimetres(adds['mean'])}, median {millimetres(adds['median'])}, "
            f"p95 {millimetres(adds['p95'])}, max {millimetres(adds['max'])}"
            + (f"; threshold {millimetres(part['threshold_m'])}" if "threshold_m" in part else ""),
            f"  recall at 2 cm of ADD-S {share(part['recall_2cm'])}, at 5 cm and 5° "
            f"{share(part['recall_5cm_5deg'])}",
        ]
        for title, by_metric in (("recall", part["recalls"]), ("AUC", part["aucs"])):
            if len(by_metric) > 1:
                listed = ", ".join(f"{m} {share(value)}" for m, value in by_metric.items())
                lines.append(f"  {title} by metric: {listed}")
        if part["hidden_flips"]:
            lines.append(
                f"  hidden flips: {part['hidden_flips']} (frames that pass ADD-S yet are turned "
                f"wrongly by over {FLIP_DEGREES:.0f}°)"
            )
        if left_out := [f"{count} {status}" for status, count in part["skipped"].items() if count]:
            lines.append(f"  left out: {', '.join(left_out)}")
        if (part.get("initial_silence_s") or 0) >= 1:
            lines.append(f"  the first estimate came {part['initial_silence_s']:.1f} s late")
    return lines


def sentences(study: Json) -> Iterator[str]:
    """One for each comparison of recall."""
    is_single = all(len(each["objects"]) < 2 for each in study["methods"].values())
    for each in study["comparisons"]:
        if each["figure"] != "recall" or (is_single and each["object"] is None):
            continue
        where = _where(each)
        a, b, (value, low, high) = (
            each["a"],
            each["b"],
            (each[k] for k in ("difference", "low", "high")),
        )
        if value < 0:
            a, b, value, low, high = b, a, -value, -high, -low
        verdict = f"{b} beats {a}" if each["clear"] else f"{b} and {a} cannot be told apart"
        left_out = f" Only one of them has {', '.join(each['left_out']):.300}, which is left out."
        listed = ", ".join(each["differences"])
        yield (
            f"{where}, {verdict}: the recall of {b} is higher by {value:.3f} ({low:+.3f} to "
            f"{high:+.3f})."
            + left_out * bool(each["left_out"])
            + f" They were scored with different {listed}." * bool(listed)
        )
    for each in study["not_compared"]:
        if not (is_single and each["object"] is None):
            yield (
                f"{_where(each)}, {each['a']} and {each['b']} are not compared, because they "
                f"differ in the {', '.join(each['differences'])}. Judge both by the same rule."
            )


def _where(comparison: Json) -> str:
    return f"On {comparison['object'] or 'the mean over objects'}"
