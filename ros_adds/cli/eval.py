"""ros-adds eval"""

import math
import sys
from pathlib import Path

from ros_adds.cli.flags import (
    FOR_THE_NODE,
    Parser,
    add_span,
    check_span,
    number,
    parse_with_settings,
)
from ros_adds.cli.output import progress_bar, say, say_summary, scores_said_without_page
from ros_adds.errors import InputError
from ros_adds.settings.config import Config, layered

_MIN_COVERAGE = 0.8
_MAX_LOSS = 0.05


def run(parser: Parser, arguments: list[str]) -> int:
    add = parser.add_argument
    add(
        "bags",
        nargs="*",
        type=Path,
        metavar="BAG",
        help="a bag's folder or file; several are merged",
    )
    add("--out", type=Path, required=True, metavar="DIR", help="folder for the results")
    add("--fail-under", type=number(0, 1), metavar="RECALL", help="exit with 1 below this recall")
    add(
        "--min-coverage",
        type=number(0, 1),
        metavar="SHARE",
        help=f"the least coverage of each object (with any other check: {_MIN_COVERAGE})",
    )
    add(
        "--require",
        action="extend",
        nargs="+",
        default=[],
        metavar="KEY>=VALUE",
        help="exit with 1 unless summary.json meets this",
    )
    add(
        "--baseline",
        type=Path,
        metavar="DIR",
        help="exit with 1 if recall is clearly below that in these results",
    )
    add(
        "--max-loss",
        type=number(0, 1),
        metavar="RECALL",
        help=f"with --baseline, also exit with 1 if an object loses more (default: {_MAX_LOSS})",
    )
    add_span(parser)
    add("--jobs", type=number(1, 1024, whole=True), metavar="N", help="cores to use (default: all)")
    options, in_files, in_flags = parse_with_settings(parser, arguments, FOR_THE_NODE)
    config = Config(layered(in_files, in_flags))
    from ros_adds.formats.results.reading import Run
    from ros_adds.formats.results.schema import errors_in
    from ros_adds.workflows.evaluate import evaluate
    from ros_adds.workflows.verdicts import Requirement, against_baseline, low_coverage, low_recall

    requirements = list(map(Requirement.parse, options.require))
    if options.baseline and options.baseline.resolve() == options.out.resolve():
        raise InputError("--out would replace the results in --baseline. Choose another --out.")
    if options.max_loss is not None and not options.baseline:
        raise InputError("--max-loss needs results to compare with. Give --baseline.")
    baseline = options.baseline and Run("", options.baseline)
    bags, span = options.bags, (options.start, options.end)
    if not bags and not any(key.endswith(("estimate", "ground_truth")) for key in in_flags):
        bags, span = _as_in_summary(options.config, span)
    check_span(span)
    with scores_said_without_page(), progress_bar() as progress:
        summary, table, notes = evaluate(bags, config, options.out, span, options.jobs, progress)
    say_summary(summary)
    say(*notes)
    say(f"Results are in {options.out}; open report.html.")
    found: list[str | None] = [*errors_in(summary)]
    if options.fail_under is not None:
        found.append(low_recall(summary, options.fail_under))
    if options.min_coverage is not None:
        found += low_coverage(summary, options.min_coverage)
    elif options.fail_under is not None or requirements or baseline:
        found += low_coverage(summary, _MIN_COVERAGE)
    found += [each.shortfall(summary) for each in requirements]
    if baseline:
        max_loss = _MAX_LOSS if options.max_loss is None else options.max_loss
        is_worse, text = against_baseline(baseline, Run("", options.out, table), max_loss)
        if is_worse:
            found.append(text)
        else:
            say(f"The {text}")
    shortfalls = list(filter(None, found))
    say(*(f"FAILED: {text}" for text in shortfalls), stream=sys.stderr)
    return 3 if not summary["complete"] else 1 if shortfalls else 0


def _as_in_summary(
    files: list[Path], span: tuple[float, float]
) -> tuple[list[Path], tuple[float, float]]:
    """With nothing else to score, an earlier summary.json brings its bags, --start and --end."""
    from ros_adds.formats.files import json_file

    for file in (each for each in reversed(files) if each.suffix == ".json"):
        with json_file(file, "the summary of a result folder") as summary:
            start, end = summary.get("span_s") or (None, None)
            span = (
                span[0] if start is None or math.isfinite(span[0]) else float(start),
                span[1] if end is None or math.isfinite(span[1]) else float(end),
            )
            return list(map(Path, summary.get("inputs", []))), span
    return [], span
