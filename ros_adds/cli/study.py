"""ros-adds study"""

import sys
from pathlib import Path

from ros_adds.cli.flags import Parser, number
from ros_adds.cli.output import progress_bar, say


def run(parser: Parser, arguments: list[str]) -> int:
    add = parser.add_argument
    add("file", type=Path, metavar="STUDY.yaml", help="its methods and recordings")
    add("--out", type=Path, required=True, metavar="DIR", help="folder for the runs and tables")
    add("--jobs", type=number(1, 1024, whole=True), metavar="N", help="cores to use (default: all)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster, which shares the files")
    options = parser.parse_args(arguments)
    from ros_adds.report.study_findings import leading
    from ros_adds.report.study_text import group_sentences, sentences, table_lines
    from ros_adds.workflows.study.study import study

    with progress_bar() as progress:
        content, kept = study(options.file, options.out, options.jobs, options.scheduler, progress)
    say(*(f"error: {text}" for text in content["errors"]))
    if kept:
        say(f"{kept} runs were up to date.")
    say(*leading(content), *sentences(content), *group_sentences(content))
    say(*table_lines(content))
    say(*(f"warning: {text}" for text in content["warnings"]))
    failures = (
        "FAILED: {method} on {recording}: {error}".format(**each) for each in content["failed"]
    )
    say(*failures, stream=sys.stderr)
    say(f"Results are in {options.out}; open report.html.")
    return 3 if not content["complete"] else 1 if content["errors"] else 0
