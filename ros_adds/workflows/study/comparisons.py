"""The paired comparisons of a study's methods."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, starmap
from statistics import fmean

from ros_adds.evaluation.comparison import Cells, differences, differing, is_clear, summed
from ros_adds.formats.results.schema import Comparison, Comparisons, MethodPair
from ros_adds.workflows.study.digest import Digest, Kind

Parts = Mapping[tuple[str, str], Digest]  # of one method, by recording and object
HEADLINES = ("recall", "auc", "graspable")
_FEWEST_FRAMES = 10  # of a group, for a test


def comparisons(methods: Mapping[str, Parts]) -> Comparisons:
    found: Comparisons = {"comparisons": [], "group_comparisons": [], "not_compared": []}
    for a, b in combinations(methods, 2):
        for name in [*dict.fromkeys(name for _, name in methods[a]), None]:
            own, others = (of_object(methods[method], name) for method in (a, b))
            shared = [(own[key], others[key]) for key in own if key in others]
            pair: MethodPair = {"a": a, "b": b, "object": name}
            if unlike := _first((x.criterion, y.criterion) for x, y in shared):
                found["not_compared"].append({**pair, "differences": unlike})
                continue
            for figure in HEADLINES:
                found["comparisons"] += _compared(pair, own, others, (figure, ""))
            for kind in groups_in(own):
                for each in _compared(pair, own, others, kind):
                    found["group_comparisons"].append({**each, "by": kind[0], "group": kind[1]})
    return found


def of_object(parts: Parts, name: str | None) -> Parts:
    return {key: part for key, part in parts.items() if name in (None, key[1])}


def cells_of(parts: Parts, kind: Kind) -> Cells:
    return {key: part.cells[kind] for key, part in parts.items() if kind in part.cells}


def groups_in(parts: Parts) -> list[Kind]:
    kinds = dict.fromkeys(kind for part in parts.values() for kind in part.cells)
    return [kind for by in ("motion", "label") for kind in kinds if kind[0] == by]


def cells_in_words(cells: Iterable[tuple[str, str]], *, with_objects: bool) -> list[str]:
    return sorted(
        f"{name} in {recording}" if with_objects else recording for recording, name in cells
    )


def _compared(pair: MethodPair, a: Parts, b: Parts, kind: Kind) -> Iterator[Comparison]:
    own, others = cells_of(a, kind), cells_of(b, kind)
    keys, is_group = [key for key in own if key in others], kind[0] not in HEADLINES
    frames = min(sum(summed(side[key]).frames for key in keys) for side in (own, others))
    if frames < (_FEWEST_FRAMES if is_group else 1):
        return
    found = differences(own, others)
    unlike = _first((a[key].circumstances, b[key].circumstances) for key in keys)
    if kind[0] == "label":
        unlike += _first(({"labels": a[k].labels_from}, {"labels": b[k].labels_from}) for k in keys)
    yield {
        **pair,
        "figure": "recall" if is_group else kind[0],
        "difference": found[0].value,
        "low": found[0].low,
        "high": found[0].high,
        "clear": is_clear(found),
        "depends_on_reading": is_clear(found[:1]) and not is_clear(found),
        "left_out": cells_in_words(own.keys() ^ others.keys(), with_objects=not pair["object"]),
        "differences": unlike,
        "flipped": [_flipped(side, keys) for side in (a, b)],
    }


def _flipped(parts: Parts, keys: Sequence[tuple[str, str]]) -> float:
    """The share of hidden flips, as the mean over objects."""
    objects: dict[str, list[Digest]] = {}
    for key in keys:
        objects.setdefault(key[1], []).append(parts[key])
    return fmean(
        sum(p.figures["hidden_flips"] for p in own) / sum(p.cells["recall", ""].frames for p in own)
        for own in objects.values()
    )


def _first(pairs: Iterable[tuple[Mapping[str, object], Mapping[str, object]]]) -> list[str]:
    return next(filter(None, starmap(differing, pairs)), [])
