"""Puts the page together. Jinja escapes everything but our own SVG."""

from collections.abc import Iterator, Mapping
from functools import cache
from itertools import chain, combinations, zip_longest
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template, UndefinedError

from ros_adds.errors import InputError
from ros_adds.evaluation.findings.patterns import (
    MOST_FINDINGS,
    along_and_across,
    findings,
    jitter,
    wrong_turns,
)
from ros_adds.evaluation.readings import REMEDY, at_both_ends, scales
from ros_adds.evaluation.totals import FLIP_DEGREES, Figures
from ros_adds.formats.files import write_whole
from ros_adds.formats.results.reading import Run
from ros_adds.formats.results.schema import ObjectFigures, errors_in
from ros_adds.report.causes import cause_plots, viewpoints
from ros_adds.report.charts import RUN_COLOURS
from ros_adds.report.details import sketch
from ros_adds.report.episodes import Gallery
from ros_adds.report.groups import group_tables
from ros_adds.report.plots import Trace, plots
from ros_adds.report.text import interval, length, percent, prose
from ros_adds.report.time_axis import TimeAxis
from ros_adds.report.timeline import Timeline
from ros_adds.report.wording import advised_once, losses_in_words, metric_names, millimetres, share
from ros_adds.settings.schema import RULES

_DETAILED_OBJECTS = 12  # keeps the page under 3 MB; the table lists every object
_REASONS = {
    "no_ground_truth": "There was no ground truth at that stamp.",
    "no_transform": "The two frames could not be related.",
    "unmatched": "A further instance, or a further message with the same stamp.",
    "overload": "The node could not keep up.",
    "out_of_view": "The estimator gave nothing while the object lay outside the camera's image.",
}


@cache
def template(name: str) -> Template:
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"share": share, "mm": millimetres, "counting_rate": _counting_rate}
    environment.globals |= {"sketch": sketch, "advised_once": advised_once}
    environment.filters |= {"percent": percent, "interval": interval, "size": length}
    environment.filters |= {"prose": prose, "losses_in_words": losses_in_words}
    environment.filters |= {"metric_names": metric_names, "brief": _brief, "readings": _readings}
    environment.globals |= {"viewpoints": viewpoints, "wrong_turns": wrong_turns, "jitter": jitter}
    environment.globals |= {"along_and_across": along_and_across, "errors_in": errors_in}
    return environment.get_template(name)


def write_comparison(folders: Mapping[str, Path], path: Path) -> None:
    if len(folders) > len(RUN_COLOURS):
        raise InputError(f"A report compares at most {len(RUN_COLOURS)} runs. Give fewer folders.")
    write_page([Run(label, folder) for label, folder in folders.items()], path)


def write_page(runs: list[Run], path: Path) -> None:
    try:
        text = _render(runs)
    except (LookupError, TypeError, ValueError, AttributeError, UndefinedError) as error:
        raise InputError(
            f"The results in {', '.join(str(run.folder) for run in runs)} are not as ros_adds "
            f"wrote them ({error!r:.100}). Score the recording again."
        ) from error
    write_whole(path, text)


def _render(runs: list[Run]) -> str:
    objects: dict[str, list[Trace]] = {}
    one_each = all(len(run.frames) == 1 for run in runs)
    for run, colour in zip(runs, RUN_COLOURS, strict=False):
        for name in run.frames:
            title = (
                " / ".join(dict.fromkeys(n for r in runs for n in r.frames)) if one_each else name
            )
            objects.setdefault(title, []).append(Trace(run, name, colour))
    ranked = sorted(objects, key=lambda name: min(t.figures["recall"] or 0 for t in objects[name]))
    chosen = ranked[: max(_DETAILED_OBJECTS // len(runs), 1)]
    detailed = {name: traces for name, traces in objects.items() if name in chosen}
    traces = [trace for own in detailed.values() for trace in own]
    axis, bins = TimeAxis(runs), min(500, 1500 // len(traces))
    return template("page.html").render(
        runs=runs,
        colours=RUN_COLOURS,
        objects=objects,
        names=[name for run in runs for name in (run.label, *run.frames)],
        axis=axis,
        timeline=Timeline([trace for own in objects.values() for trace in own], axis),
        gallery=Gallery(runs, traces),
        groups=list(group_tables(runs)),
        detailed={name: list(plots(own, axis, bins)) for name, own in detailed.items()},
        causes={name: list(cause_plots(own, axis, bins)) for name, own in detailed.items()},
        findings={run.label: _findings(run) for run in runs},
        unranked=list(_unranked(runs)),
        defaults={
            name: _shown(list(r.default) if isinstance(r.default, tuple) else r.default)
            for name, r in RULES.items()
        },
        dots=max(200, 2400 // len(traces)),
        reasons=_REASONS,
        flip_degrees=FLIP_DEGREES,
        settings=_settings_table(runs),
    )


def _findings(run: Run) -> list[str]:
    """Each object's first before any second, worst first. The node leaves them to be found."""
    texts: list[list[str]] = []
    for name, own in sorted(
        run.summary["objects"].items(), key=lambda item: item[1]["recall"] or 0
    ):
        found = [each["text"] for each in own["findings"]]
        if run.is_live and (history := run.frames[name].history()):
            found = [each.text for each in findings(history, own["threshold_m"])]
        texts.append([f"{name}: {text}" if len(run.frames) > 1 else text for text in found])
    return [text for text in chain(*zip_longest(*texts)) if text][:MOST_FINDINGS]


def _readings(figures: Figures) -> str:
    """The range of recall, if there is more than one reading."""
    ends = () if scales(figures) == (1, 1) else _ends(figures)
    return " to ".join(percent(end, figures) for end in ends)


def _ends(figures: Figures) -> list[float]:
    return at_both_ends(figures, "recall", figures["recall"] or 0)


def _unranked(runs: list[Run]) -> Iterator[str]:
    """The table suggests an order, which must not rest on one reading of the stamps."""
    for a, b in combinations(runs, 2):
        pair = [run.summary["overall"] for run in (a, b)]
        lows, highs = zip(*map(_ends, pair), strict=True)
        if any(map(_readings, pair)) and max(lows) <= min(highs):
            yield (
                f"{a.label} and {b.label} cannot be ranked: which has the higher recall depends on "
                f"how the stamps are read. {REMEDY}"
            )


def _brief(source: str) -> str:
    """A file by its name, and a topic whole."""
    return source.rpartition("/")[2] if "." in source else source


def _counting_rate(figures: ObjectFigures) -> str:
    if not figures["rate_hz"]:
        return "on request" if figures["rate_from"] == "given" else "none"
    return f"{figures['rate_hz']:.4g} Hz" + (" (given)" if figures["rate_from"] == "given" else "")


def _settings_table(runs: list[Run]) -> dict[str, list[str]]:
    flat: list[dict[str, object]] = [{} for _ in runs]
    for own, run in zip(flat, runs, strict=True):
        for key, value in run.summary["config"].items():
            own |= (
                {f"{key}.{k}": v for k, v in value.items()}
                if isinstance(value, dict)
                else {key: value}
            )
        stored: Mapping[str, object] = run.summary
        own |= {key: stored[key] for key in ("inputs", "span_s", "version") if key in stored}
    keys = dict.fromkeys(key for own in flat for key in own)
    return {key: [_shown(own.get(key)) for own in flat] for key in keys}


def _shown(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(_shown, value))
    return (
        "none"
        if value is None
        else str(value).removesuffix(".0" if isinstance(value, float) else "")
    )
