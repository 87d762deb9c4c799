"""ros-adds report"""

from pathlib import Path

from ros_adds.cli.flags import Parser
from ros_adds.cli.output import say
from ros_adds.errors import InputError


def run(parser: Parser, arguments: list[str]) -> int:
    parser.add_argument(
        "folders", nargs="+", type=Path, metavar="DIR", help="result folders, or one study's"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.html")
    options = parser.parse_args(arguments)
    if options.out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out must be a file that ends in .html, not {options.out}.")
    from ros_adds.formats.results.ownership import SUMMARY, check_page
    from ros_adds.formats.results.study_tables import STUDY
    from ros_adds.report.page import write_comparison

    check_page(options.out)
    folders = list(dict.fromkeys(folder.resolve() for folder in options.folders))
    names = [folder.name for folder in folders]
    labels = names if len(set(names)) == len(names) else [str(Path(*f.parts[-2:])) for f in folders]
    labels = labels if len(set(labels)) == len(labels) else list(map(str, folders))
    options.out.parent.mkdir(parents=True, exist_ok=True)
    studies = [f for f in folders if (f / STUDY).is_file() and not (f / SUMMARY).exists()]
    if not studies:
        write_comparison(dict(zip(labels, folders, strict=True)), options.out)
    elif len(folders) == 1:
        from ros_adds.workflows.study.study import redraw

        redraw(studies[0], options.out)
    else:
        raise InputError(
            f"{studies[0]} holds a study. Give it alone, or give folders from its runs/."
        )
    say(f"Wrote {options.out}.")
    return 0
