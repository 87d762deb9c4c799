"""A study's paragraph of methods, from the settings that its runs had."""

from collections.abc import Iterable, Mapping

from ros_adds.evaluation.comparison import ENOUGH_FOR_BOOTSTRAP
from ros_adds.evaluation.rows import MOVING
from ros_adds.evaluation.totals import FLIP_DEGREES
from ros_adds.formats.results.schema import Method, ObjectFigures, StoredSettings
from ros_adds.formats.results.study_tables import threshold_in_words
from ros_adds.metrics.table import AUC_RANGE, METRICS
from ros_adds.version import __version__


def listed(names: Iterable[str]) -> str:
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def rule_of(settings: StoredSettings, figures: ObjectFigures) -> str:
    """What makes a frame correct and graspable, and which frames count."""
    metric = figures["metric"]
    limit = figures["thresholds"][metric]
    text = f"{METRICS[metric].label.title} below {threshold_in_words(metric, [limit])}"
    if METRICS[metric].column.endswith("_m"):
        text += f" ({100 * limit / figures['diameter_m']:.3g}% of the diameter)"
    text += f" on {figures['points']:,} model points"
    if symmetry := settings["symmetry"]:
        names = symmetry if isinstance(symmetry, list) else [symmetry]
        text += f", with the symmetry {' '.join(map(str, names))}"
    if tolerance := settings["tolerance"]:
        widths = " ".join(f"{width:g}" for width in tolerance)
        text += f", with the grasp tolerance {widths} (metres, then degrees)"
    if rate := settings["expected_rate"]:
        text += f", with estimates expected at {rate:g} Hz"
    return text


def methods_paragraph(
    methods: Mapping[str, Method], rules: Mapping[tuple[str, str, str], str]
) -> str:
    """`rules` is by method, recording and object."""
    if not rules:
        return ""
    names = dict.fromkeys(key[2] for key in rules)
    sizes = {len(o["recordings"]) for own in methods.values() for o in own["objects"].values()}
    recordings = len({key[1] for key in rules})
    sentences = [
        f"We scored {listed(dict.fromkeys(key[0] for key in rules))} against the ground truth on "
        f"{counted(recordings, 'recording')} of {counted(len(names), 'object')} with ros_adds "
        f"{__version__}.",
        "A frame was correct by the following rule: "
        + "; ".join(_rules_of(name, rules) for name in names)
        + ".",
        "Recall is the share of correct frames among those judged. A frame for which an estimate "
        "was due but missing counts as wrong, and one without valid ground truth is left out.",
        f"The AUC is that of recall against the ADD-S threshold from 0 to {AUC_RANGE:g} m.",
        "A correct frame is graspable if its error lies within the object's grasp tolerance or, "
        "without one, if none of the distances whose mean is ADD-S reaches the threshold.",
        f"A hidden flip passes ADD-S with a rotation error over {FLIP_DEGREES:g}°.",
        f"An object moves when it is faster than {MOVING[0]:g} m/s or {MOVING[1]:g}°/s.",
        "A loss starts at a wrong frame, ends once all frames stay correct for 0.25 s, and counts "
        "if it lasted at least 0.25 s.",
        "An object's figures pool its frames, median errors are over the frames with an estimate, "
        "and means weigh objects equally.",
        "Intervals are at 95%, from a Bayesian bootstrap over recordings.",
    ]
    if 1 in sizes:
        sentences.append("A lone recording was cut into stretches, which stood in for recordings.")
    if len(methods) > 1:
        text = (
            "Differences between methods are paired by recording, with intervals from a jackknife "
            f"with Student's t for up to {ENOUGH_FOR_BOOTSTRAP} recordings"
        )
        if recordings > ENOUGH_FOR_BOOTSTRAP or 1 in sizes:
            text += " and an expanded percentile bootstrap (Hesterberg 2015) for more"
        sentences.append(f"{text}, and without correction for multiple comparisons.")
    return " ".join(sentences)


def _rules_of(name: str, rules: Mapping[tuple[str, str, str], str]) -> str:
    runs: dict[str, list[str]] = {}
    for (method, recording, own), rule in rules.items():
        if own == name:
            runs.setdefault(rule, []).append(f"{method} on {recording}")
    usual, *others = sorted(runs, key=lambda rule: -len(runs[rule]))
    exceptions = "".join(f", but for {listed(runs[rule])}, {rule}" for rule in others)
    return f"for {name}, {usual}{exceptions}"
