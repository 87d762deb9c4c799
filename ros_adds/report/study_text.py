"""A study's comparisons in words, for a terminal and for its page."""

from collections.abc import Iterator

from ros_adds.evaluation.readings import REMEDY
from ros_adds.formats.results.schema import Comparison, MethodPair, Study, StudyEpisode
from ros_adds.report.study_findings import NOTABLE_FLIPS
from ros_adds.report.wording import play_command

_MORE_FLIPS = 1.5  # times the other method's
_MOST_GROUPS = 5  # whose differences are told; the page's table has all


def sentences(study: Study) -> Iterator[str]:
    """One for each comparison of recall."""
    has_mean = any(len(each["objects"]) > 1 for each in study["methods"].values())
    for each in study["comparisons"]:
        if each["figure"] == "recall" and (has_mean or each["object"] is not None):
            yield (
                _comparison_in_words(each, _where(each))
                + _more_flips(each)
                + _less_graspable(each, study)
            )
    for pair in study["not_compared"]:
        if has_mean or pair["object"] is not None:
            yield (
                f"{_where(pair)}, {pair['a']} and {pair['b']} are not compared, because they "
                f"differ in the {', '.join(pair['differences'])}. Judge both by the same rule."
            )


def group_sentences(study: Study) -> Iterator[str]:
    """The largest differences that are clear within a group, on the mean over objects."""
    tests = [each for each in study["group_comparisons"] if each["object"] is None]
    clear = sorted((each for each in tests if each["clear"]), key=lambda c: -abs(c["difference"]))
    for each in clear[:_MOST_GROUPS]:
        name = each["group"]
        where = f"In '{name}'" if each["by"] == "label" else f"While an object is {name}"
        among = f" That is one of {len(tests)} tests of groups." if len(tests) > 1 else ""
        yield _comparison_in_words(each, where) + among + _more_flips(each)


def episode_in_words(each: StudyEpisode) -> str:
    bag = f" of {each['bag']}" if each["bag"] and not play_command(each) else ""
    return (
        f"{each['method']} lost {each['object']} in {each['recording']} for "
        f"{each['duration_s']:.1f} s from {each['start_s']:.1f} s{bag}"
    )


def table_lines(study: Study) -> Iterator[str]:
    for method, own in study["methods"].items():
        for name, each in own["objects"].items():
            text = f"{method} on {name}: recall {each['recall']['value']:.2f}, graspable "
            text += f"{each['graspable']['value']:.2f}, hidden flips {each['hidden_flips']}"
            text += f", losses {each['losses']}"
            if each["time_between_losses_s"] is not None:
                text += f", one in every {each['time_between_losses_s']:.1f} s of holding"
            yield text
    if study["episodes"]:
        yield "The longest losses:"
    for episode in study["episodes"]:
        command = play_command(episode)
        yield f"  {episode_in_words(episode)}" + (f": {command}" if command else "")


def _more_flips(each: Comparison) -> str:
    """Recall counts a flipped pose as correct, so the higher recall may be the worse method."""
    ahead, (own, others) = each["a"], each["flipped"]
    if each["difference"] >= 0:
        ahead, own, others = each["b"], others, own
    if own < max(NOTABLE_FLIPS, _MORE_FLIPS * others):
        return ""
    return f" But {ahead} flips more: in {own:.0%} of all its frames, against {others:.0%}."


def _less_graspable(each: Comparison, study: Study) -> str:
    wanted = (each["a"], each["b"], each["object"], "graspable")
    for other in study["comparisons"]:
        is_opposed = other["clear"] and (other["difference"] < 0) != (each["difference"] < 0)
        if is_opposed and (other["a"], other["b"], other["object"], other["figure"]) == wanted:
            better = other["a"] if other["difference"] < 0 else other["b"]
            return f" The graspable share of {better} is higher by {abs(other['difference']):.3f}."
    return ""


def _comparison_in_words(each: Comparison, where: str) -> str:
    a, b, value, low, high = each["a"], each["b"], each["difference"], each["low"], each["high"]
    if value < 0:
        a, b, value, low, high = b, a, -value, -high, -low
    verdict = f"{b} beats {a}" if each["clear"] else f"{b} and {a} cannot be told apart"
    text = (
        f"{where}, {verdict}: the recall of {b} is higher by {value:.3f} ({low:+.3f} to "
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
