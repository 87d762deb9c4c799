"""ros-adds demo"""

import os

from ros_adds.cli.flags import Parser
from ros_adds.cli.output import say


def run(parser: Parser, arguments: list[str]) -> int:
    parser.parse_args(arguments)
    from ros_adds.ros.launching.plan import keep_on_this_computer

    keep_on_this_computer(os.environ)
    import ros_adds.ros.session  # noqa: F401 (explains a missing ROS)
    from ros_adds.ros.demo import scenario
    from ros_adds.ros.demo.runner import run_demo

    say(
        f"A mug is tracked at {scenario.MOCAP_RATE} Hz. Its estimator runs at "
        f"{scenario.ESTIMATE_RATE} Hz, {scenario.LATENCY * 1000:.0f} ms late. Starting the node..."
    )
    for seconds, latest in run_demo():
        if seconds == 0.5:
            say("", " time  estimator     ADD-S  threshold  rolling recall             gate")
        adds, threshold = (
            f"{latest[name] * 1000:5.1f} mm" if name in latest else " " * 8
            for name in ("adds", "threshold")
        )
        recall = latest.get("recall", 0.0)
        gate = "open" if latest.get("ok") else "CLOSED"
        say(
            f"{seconds:4.1f}s  {scenario.phase(seconds - 0.2):9}  {adds}   {threshold}  "
            f"{recall:4.2f} {'#' * round(20 * recall):20}  {gate}"
        )
    return 0
