"""A study's comparisons in words, for a terminal and for its page."""

from collections.abc import Iterator

from ros_adds.evaluation.readings import REMEDY
from ros_adds.formats.results.schema import Comparison, MethodPair, Study


def sentences(study: Study) -> Iterator[str]:
    """One for each comparison of recall."""
    has_mean = any(len(each["objects"]) > 1 for each in study["methods"].values())
    for each in study["comparisons"]:
        if each["figure"] == "recall" and (has_mean or each["object"] is not None):
            yield _comparison_in_words(each)
    for pair in study["not_compared"]:
        if has_mean or pair["object"] is not None:
            yield (
                f"{_where(pair)}, {pair['a']} and {pair['b']} are not compared, because they "
                f"differ in the {', '.join(pair['differences'])}. Judge both by the same rule."
            )


def _comparison_in_words(each: Comparison) -> str:
    a, b, value, low, high = each["a"], each["b"], each["difference"], each["low"], each["high"]
    if value < 0:
        a, b, value, low, high = b, a, -value, -high, -low
    verdict = f"{b} beats {a}" if each["clear"] else f"{b} and {a} cannot be told apart"
    text = (
        f"{_where(each)}, {verdict}: the recall of {b} is higher by {value:.3f} ({low:+.3f} to "
        f"{high:+.3f})."
    )
    if each["depends_on_reading"]:
        text += f" The stamps allow another reading, by which that is not clear. {REMEDY}"
    if each["left_out"]:
        text += f" Only one of them has {', '.join(each['left_out']):.300}, which is left out."
    if each["differences"]:
        text += f" They were scored with different {', '.join(each['differences'])}."
    return text


def _where(pair: MethodPair) -> str:
    return f"On {pair['object'] or 'the mean over objects'}"
