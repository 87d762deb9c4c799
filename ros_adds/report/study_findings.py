"""What a study says first: where its methods fail, and which objects they flip."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from ros_adds.evaluation.totals import FLIP_DEGREES
from ros_adds.formats.results.schema import MethodFigures, StudyFigures
from ros_adds.formats.results.study_tables import by_object
from ros_adds.report.study_methods import listed

NOTABLE_FLIPS = 0.03  # of the judged frames
_MOST_LABELS = 3  # that are named


def leading(study: StudyFigures) -> Iterator[str]:
    objects = by_object(study)
    for name, methods in objects.items():
        for method, figures in methods.items():
            hidden = (f for f in figures["findings"] if f["condition"] == "visible_fraction")
            yield from (f"{method} on {name}: {each['text']}" for each in hidden)
    for subject, group, failing in _failing(study, "by_motion"):
        moving, resting = (_recalls(failing.values(), "by_motion", g) for g in (group, "resting"))
        yield (
            f"{_fail(failing)} while {subject or 'an object'} moves: recall is {moving}, against "
            f"{resting} at rest."
        )
    for name, methods in objects.items():
        shares = {m: own["hidden_flips"] / own["frames"] for m, own in methods.items()}
        if max(shares.values()) >= NOTABLE_FLIPS:
            yield (
                f"The estimate of {name} flips: "
                f"{listed(f'{share:.0%} of the frames of {m}' for m, share in shares.items())} "
                f"pass ADD-S while turned by over {FLIP_DEGREES:.0f}°. Graspable are "
                + listed(f"{own['graspable']['value']:.0%}" for own in methods.values())
                + "."
            )
    labels: dict[tuple[str | None, tuple[str, ...]], list[str]] = {}
    for subject, group, failing in _failing(study, "by_label"):
        text = f"{_recalls(failing.values(), 'by_label', group)} in '{group}'"
        labels.setdefault((subject, tuple(failing)), []).append(text)
    for (subject, names), texts in labels.items():
        more = f"; and low in {len(texts) - _MOST_LABELS} more" if texts[_MOST_LABELS:] else ""
        yield (
            f"On {subject or 'every object'}, the recall of {listed(names)} drops to "
            f"{'; '.join(texts[:_MOST_LABELS])}{more}."
        )


def _failing(
    study: StudyFigures, by: Literal["by_motion", "by_label"]
) -> list[tuple[str | None, str, dict[str, MethodFigures]]]:
    """Object, group and methods. One that fails on all its objects is told once, by its mean."""
    found: dict[tuple[str | None, str], dict[str, MethodFigures]] = {}
    for method, own in study["methods"].items():
        for group, mean in own["mean"][by].items():
            if mean["fails"] and len(own["objects"]) > 1:
                found.setdefault((None, group), {})[method] = own["mean"]
                continue
            for name, figures in own["objects"].items():
                if group in figures[by] and figures[by][group]["fails"]:
                    found.setdefault((name, group), {})[method] = figures
    return [(name, group, methods) for (name, group), methods in found.items()]


def _recalls(
    parts: Iterable[MethodFigures], by: Literal["by_motion", "by_label"], group: str
) -> str:
    return listed(f"{own[by][group]['recall']['value']:.2f}" for own in parts)


def _fail(methods: Mapping[str, object]) -> str:
    both = "Both " if len(methods) == 2 else ""
    return f"{both}{listed(methods)} {'fails' if len(methods) == 1 else 'fail'}"
