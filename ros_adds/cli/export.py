"""ros-adds export"""

from pathlib import Path

from ros_adds.cli.flags import Parser
from ros_adds.cli.output import say


def run(parser: Parser, arguments: list[str]) -> int:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a result folder")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.mcap")
    options = parser.parse_args(arguments)
    from ros_adds.workflows.export import export

    say(f"Wrote {export(options.folder, options.out):,} messages to {options.out}.")
    return 0
