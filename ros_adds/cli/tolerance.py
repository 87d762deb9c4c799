"""ros-adds tolerance"""

from pathlib import Path

from ros_adds.cli.flags import Parser
from ros_adds.cli.output import say
from ros_adds.errors import InputError, load_library


def run(parser: Parser, arguments: list[str]) -> int:
    parser.add_argument("results", nargs="+", type=Path, metavar="RESULTS", help="result folders")
    parser.add_argument(
        "--outcomes",
        nargs="+",
        action="extend",
        type=Path,
        required=True,
        metavar="FILE",
        help="tables of stamp (or frame), success and object: one for each folder, or one for all",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.yaml")
    parser.add_argument(
        "--success",
        type=float,
        default=0.8,
        metavar="P",
        help="the probability that a grasp works at the tolerance's edge (default: 0.8)",
    )
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="draw the fit on a page")
    options = parser.parse_args(arguments)
    if not 0 < options.success < 1:
        raise InputError("--success is a probability. Give one above 0 and below 1, such as 0.8.")
    from ros_adds.formats import tolerance_file
    from ros_adds.report import tolerance_text
    from ros_adds.workflows.tolerance.lesson import learn_tolerances

    tolerance_file.check_replaceable(options.out)
    if options.report:
        if options.report.resolve() == options.out.resolve():
            raise InputError("--out and --report name one file. Choose two.")
        page = load_library("ros_adds.report.tolerance", "matplotlib")
        page.check_replaceable(options.report)
    objects, settings, notices = learn_tolerances(
        options.results, options.outcomes, options.success
    )
    lines: list[str] = []
    for name, learned in objects.items():
        lines += tolerance_text.in_lines(name, learned, options.success)
    tolerance_file.write_tolerance(
        options.out, settings, [f"Learned with --success {options.success:g}.", *lines]
    )
    say(*lines, *(f"warning: {text}" for text in notices), f"Wrote {options.out}.")
    if options.report:
        page.write_page(options.report, objects, notices, options.success)
        say(f"Wrote {options.report}.")
    return 0
