"""ros-adds simulate"""

from pathlib import Path

from ros_adds.cli.flags import Parser
from ros_adds.cli.output import say


def run(parser: Parser, arguments: list[str]) -> int:
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder")
    options = parser.parse_args(arguments)
    from ros_adds.ros.demo.recordings import write_recordings

    say(*(f"Wrote {path}." for path in write_recordings(options.out)))
    return 0
