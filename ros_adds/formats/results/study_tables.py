"""A study's figures as CSV and as LaTeX."""

import re
from collections.abc import Iterator
from pathlib import Path

from ros_adds.formats.files import write_whole
from ros_adds.formats.results.columns import as_text, csv_bytes
from ros_adds.formats.results.ownership import REPORT, check_page, check_start
from ros_adds.formats.results.schema import MethodFigures, Study

STUDY, CURVES, RECORDINGS = "study.json", "recall_curves.pdf", "recall_by_recording.pdf"
_CSV, _TEX = "table.csv", "table.tex"
_HEADER = [
    "method",
    "object",
    "figure",
    "metric",
    "value",
    "low",
    "high",
    "frames",
    "rate_hz",
    "latency_s",
]
_TEX_TITLE = "% Written by ros-adds study. It needs \\usepackage{booktabs}."
_TEX_WORDS = {"\\": "textbackslash", "~": "textasciitilde", "^": "textasciicircum"}
_TEX_WORDS |= {"<": "textless", ">": "textgreater", "|": "textbar"}


def check_study_folder(out: Path) -> None:
    check_page(out / REPORT)
    check_start(out / STUDY, '"format_version": 1,\n "complete"')
    check_start(out / _CSV, ",".join(_HEADER))
    check_start(out / _TEX, _TEX_TITLE)
    for name in (CURVES, RECORDINGS):
        check_start(out / name, "/Creator (ros-adds)", anywhere=True)


def table_rows(study: Study) -> Iterator[tuple[str, str, MethodFigures]]:
    """Object, method and figures, with the mean last if there are several objects."""
    methods = study["methods"]
    names = list(dict.fromkeys(name for own in methods.values() for name in own["objects"]))
    for name in names:
        yield from (
            (name, m, own["objects"][name]) for m, own in methods.items() if name in own["objects"]
        )
    if len(names) > 1:
        yield from (
            ("mean", method, own["mean"]) for method, own in methods.items() if own["objects"]
        )


def write_tables(out: Path, study: Study) -> None:
    write_whole(out / _CSV, csv_bytes([[*_HEADER, "lacks"], *_csv_rows(study)]).decode())
    write_whole(out / _TEX, "".join(f"{line}\n" for line in _tex_lines(study)))


def _csv_rows(study: Study) -> Iterator[list[object]]:
    for name, method, own in table_rows(study):
        about = [own.get(key) for key in _HEADER[-3:]]  # which the mean does not have
        about.append(as_text("; ".join(own["lacks"])))
        graspable = {"grasp": own["graspable"]}
        for kind, by_metric in (
            ("recall", own["recalls"]),
            ("auc", own["aucs"]),
            ("graspable", graspable),
        ):
            for metric, found in by_metric.items():
                yield [as_text(method), as_text(name), kind, metric, *found.values(), *about]


def _tex_lines(study: Study) -> Iterator[str]:
    yield from (_TEX_TITLE, r"\begin{tabular}{llccc}", r"\toprule")
    yield r"Object & Method & Recall (\%) & ADD-S AUC (\%) & ADD(-S) recall (\%) \\"
    last = None
    for name, method, own in table_rows(study):
        title = ""
        if name != last:
            yield r"\midrule"
            title, last = f"{{{_tex(name)}}}", name
        mark = r"$^\dagger$" if own["lacks"] else ""
        cells = [
            f"{100 * each['value']:.1f} ({100 * each['low']:.0f}--{100 * each['high']:.0f})"
            for each in (own["recall"], own["auc"], own["recalls"]["add(-s)"])
        ]
        yield " & ".join([title, _tex(method) + mark, *cells]) + r" \\"
    yield r"\bottomrule"
    if any(own["lacks"] for _, _, own in table_rows(study)):
        yield r"\multicolumn{5}{l}{$^\dagger$ On fewer recordings or objects than the others.} \\"
    yield r"\end{tabular}"


def _tex(text: str) -> str:
    def escaped(found: re.Match[str]) -> str:
        return f"\\{_TEX_WORDS[found[0]]}{{}}" if found[0] in _TEX_WORDS else f"\\{found[0]}"

    return re.sub(r"[\\~^<>|&%$#_{}]", escaped, " ".join(text.split()))
