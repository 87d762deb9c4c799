"""A study's figures as CSV and as LaTeX."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ros_adds.formats.files import write_whole
from ros_adds.formats.results.columns import as_text, csv_bytes
from ros_adds.formats.results.ownership import REPORT, check_page, check_start
from ros_adds.formats.results.schema import (
    Interval,
    MethodFigures,
    MethodOnObject,
    Study,
    StudyFigures,
)
from ros_adds.metrics.table import METRICS

STUDY, CURVES, RECORDINGS = "study.json", "recall_curves.pdf", "recall_by_recording.pdf"
_CSV, _TEX, _GROUPS, _TRACKING = "table.csv", "table.tex", "groups.csv", "tracking.tex"
_FACTS = ["frames", "rate_hz", "latency_s"]
_HEADER = ["method", "object", "figure", "metric", "value", "low", "high", *_FACTS]
_COUNTS = ["correct", "missed", "hidden_flips", "least_coverage"]
_COUNTS += ["losses", "time_between_losses_s", "recovery_s"]
_ERRORS = {"adds_m": 1000, "translation_m": 1000, "rotation_deg": 1}  # factors for a table
_GROUP_HEADER = ["method", "object", "by", "group", "frames", "recall", "low", "high", "fails"]
_TEX_TITLE = "% Written by ros-adds study. It needs \\usepackage{booktabs}."
_TEX_WORDS = {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum"}
_TEX_WORDS |= {"<": "textless", ">": "textgreater", "|": "textbar"}


def run_folder(out: Path, method: str, recording: str) -> Path:
    return out / "runs" / method / recording


def threshold_in_words(metric: str, thresholds: Sequence[float]) -> str:
    units = {"m": (1000, " mm"), "px": (1, " px")}
    factor, unit = units.get(METRICS[metric].column.rpartition("_")[2], (1, ""))
    return " or ".join(f"{factor * each:.4g}" for each in thresholds) + unit


def check_study_folder(out: Path) -> None:
    check_page(out / REPORT)
    check_start(out / STUDY, '"format_version": 1,\n "complete"')
    check_start(out / _CSV, ",".join(_HEADER))
    check_start(out / _GROUPS, ",".join(_GROUP_HEADER))
    for name in (_TEX, _TRACKING):
        check_start(out / name, _TEX_TITLE)
    for name in (CURVES, RECORDINGS):
        check_start(out / name, "/Creator (ros-adds)", anywhere=True)


def by_object(study: StudyFigures) -> dict[str, dict[str, MethodOnObject]]:
    objects: dict[str, dict[str, MethodOnObject]] = {}
    for method, own in study["methods"].items():
        for name, figures in own["objects"].items():
            objects.setdefault(name, {})[method] = figures
    return objects


def table_rows(study: Study) -> Iterator[tuple[str, str, MethodFigures]]:
    """Object, method and figures, with the mean last if there are several objects."""
    methods, objects = study["methods"], by_object(study)
    for name, own in objects.items():
        yield from ((name, method, figures) for method, figures in own.items())
    if len(objects) > 1:
        yield from (
            ("mean", method, own["mean"]) for method, own in methods.items() if own["objects"]
        )


def write_tables(out: Path, study: Study) -> None:
    header = [*_HEADER, "lacks", *_COUNTS, "recall_threshold", *(f"median_{e}" for e in _ERRORS)]
    write_whole(out / _CSV, csv_bytes([header, *_csv_rows(study)]).decode())
    write_whole(out / _GROUPS, csv_bytes([_GROUP_HEADER, *_group_rows(study)]).decode())
    for file, cells in ((_TEX, _accuracy_cells), (_TRACKING, _tracking_cells)):
        rows = [(n, m, bool(own["lacks"]), cells(dict(own))) for n, m, own in table_rows(study)]
        write_whole(out / file, "".join(f"{line}\n" for line in _tex_lines(rows)))


def _csv_rows(study: Study) -> Iterator[list[object]]:
    for name, method, own in table_rows(study):
        facts: dict[str, Any] = dict(own)  # of which the mean has few
        about = [facts.get(key) for key in _FACTS]
        about += [as_text("; ".join(own["lacks"])), *map(facts.get, _COUNTS)]
        about.append(" ".join(map(str, facts.get("thresholds", []))))
        about += map(facts.get("medians", {}).get, _ERRORS)
        for kind, by_metric in (
            ("recall", own["recalls"]),
            ("auc", own["aucs"]),
            ("graspable", {"grasp": own["graspable"]}),
        ):
            for metric, found in by_metric.items():
                yield [as_text(method), as_text(name), kind, metric, *found.values(), *about]


def _group_rows(study: Study) -> Iterator[list[object]]:
    for name, method, own in table_rows(study):
        for by, groups in (("motion", own["by_motion"]), ("label", own["by_label"])):
            for group, each in groups.items():
                texts = map(as_text, (method, name, by, group))
                yield [*texts, each["frames"], *each["recall"].values(), int(each["fails"])]


def _accuracy_cells(own: dict[str, Any]) -> dict[str, str]:
    """By the column's title, whose lines are parted by a bar."""
    medians = [(own.get("medians", {}).get(key), factor) for key, factor in _ERRORS.items()]
    adds, translation, rotation = (_number(value, factor) for value, factor in medians)
    rule = counts = ""
    if "metric" in own:
        rule = threshold_in_words(own["metric"], own["thresholds"])
        rule += "" if own["metric"] == "adds" else f" ({_tex(METRICS[own['metric']].label.title)})"
        counts = f"{own['correct']}/{own['frames']}"
    return {
        "Threshold": rule,
        "Correct/|frames": counts,
        r"Recall|(\%)": _percent(own["recall"]),
        r"ADD-S|AUC (\%)": _percent(own["auc"]),
        r"ADD(-S)|recall (\%)": _percent(own["recalls"]["add(-s)"]),
        "Median|ADD-S|(mm)": adds,
        "Median|transl.|(mm)": translation,
        r"Median|rot.|($^\circ$)": rotation,
    }


def _tracking_cells(own: dict[str, Any]) -> dict[str, str]:
    recalls = {name: _percent(each["recall"]) for name, each in own["by_motion"].items()}
    return {
        r"Graspable|(\%)": _percent(own["graspable"]),
        "Hidden|flips": _number(own.get("hidden_flips"), digits=0),
        r"Recall|resting (\%)": recalls.get("resting", ""),
        r"Recall|moving (\%)": recalls.get("moving", ""),
        "Losses": _number(own.get("losses"), digits=0),
        "Between|losses (s)": _number(own.get("time_between_losses_s")),
        "Recovery|(s)": _number(own.get("recovery_s")),
    }


def _percent(each: Interval) -> str:
    return f"{100 * each['value']:.1f} ({100 * each['low']:.0f}--{100 * each['high']:.0f})"


def _number(value: float | None, factor: float = 1, digits: int = 1) -> str:
    return "" if value is None else f"{factor * value:.{digits}f}"


def _tex_lines(rows: list[tuple[str, str, bool, dict[str, str]]]) -> Iterator[str]:
    titles = [title.replace("|", r"\\") for row in rows[:1] for title in row[3]]
    yield from (_TEX_TITLE, rf"\begin{{tabular}}{{ll{'c' * len(titles)}}}", r"\toprule")
    yield " & ".join(["Object", "Method", *(rf"\shortstack{{{t}}}" for t in titles)]) + r" \\"
    last = None
    for name, method, lacks, cells in rows:
        title = ""
        if name != last:
            yield r"\midrule"
            title, last = f"{{{_tex(name)}}}", name
        mark = r"$^\dagger$" if lacks else ""
        yield " & ".join([title, _tex(method) + mark, *cells.values()]) + r" \\"
    yield r"\bottomrule"
    if any(lacks for _, _, lacks, _ in rows):
        note = r"$^\dagger$ On fewer recordings or objects than the others."
        yield rf"\multicolumn{{{len(titles) + 2}}}{{l}}{{{note}}} \\"
    yield r"\end{tabular}"


def _tex(text: str) -> str:
    def escaped(found: re.Match[str]) -> str:
        return f"\\{_TEX_WORDS[found[0]]}{{}}" if found[0] in _TEX_WORDS else f"\\{found[0]}"

    return re.sub(r"[\\~^<>|&%$#_{}]", escaped, " ".join(text.split()))
