"""ros-adds monitor"""

import gc
import sys
from contextlib import ExitStack
from pathlib import Path

from ros_adds.cli.flags import FOR_FILES, Parser, parse_with_settings
from ros_adds.cli.output import say_summary
from ros_adds.settings.config import layered


def run(parser: Parser, arguments: list[str]) -> int:
    parser.epilog = "ROS arguments, such as -p, --params-file and -r, follow --ros-args."
    parser.add_argument(
        "--ready-file", type=Path, metavar="FILE", help="a new file to make once the node is ready"
    )
    own, for_ros = _split(arguments)
    options, in_files, in_flags = parse_with_settings(parser, own, FOR_FILES)
    from ros_adds.ros.session import running_node, stop_request

    with stop_request() as should_stop:
        from ros_adds.formats.settings_files import NODE_NAME
        from ros_adds.ros.launching.plan import announce_ready
        from ros_adds.ros.node import MonitorNode
        from ros_adds.ros.parameters import read_parameters, split_arguments

        gc.set_threshold(50_000)  # it runs for days, and must neither pause long nor hoard
        for_rcl, parameters = split_arguments(for_ros)
        with ExitStack() as opened:
            table = None
            if all(stream and stream.isatty() for stream in (sys.stdin, sys.stdout, sys.stderr)):
                from ros_adds.cli.live_table import LiveTable

                table = opened.enter_context(LiveTable())
                for_rcl = ["--ros-args", "--disable-stdout-logs", "--", *for_rcl]
            node = opened.enter_context(running_node(NODE_NAME, for_rcl))
            given = layered(
                options.ros_parameters | in_files, *read_parameters(parameters, node), in_flags
            )
            monitor = MonitorNode(node, given, table)
            if options.ready_file:
                announce_ready(options.ready_file, monitor.places)
            summary = monitor.run(should_stop)
    say_summary(summary)
    return 0


def _split(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Ours, and those between each --ros-args and the next --."""
    own: list[str] = []
    for_ros: list[str] = []
    current = own
    for argument in arguments:
        if argument == "--ros-args":
            current = for_ros
        current.append(argument)
        if argument == "--":
            current = own
    return own, for_ros
