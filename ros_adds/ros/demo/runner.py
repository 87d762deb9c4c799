"""Runs the real node in a process of its own beside the simulator, and listens to it."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from std_msgs.msg import Bool, Float64

from ros_adds.errors import InputError
from ros_adds.ros.demo import scenario
from ros_adds.ros.demo.simulator import Simulator
from ros_adds.ros.session import running_node

_TOPICS = {"adds": Float64, "threshold": Float64, "recall": Float64, "ok": Bool}


def run_demo() -> Iterator[tuple[float, dict[str, Any]]]:
    """Twice a second: the time, and the latest value of each of the node's topics."""
    unused = [each for each in map(str, range(215, 233)) if each != os.getenv("ROS_DOMAIN_ID")]
    os.environ["ROS_DOMAIN_ID"] = unused[os.getpid() % len(unused)]
    with TemporaryDirectory() as folder, running_node("demo") as node:
        settings = ["--model", scenario.save_mug(folder), "--window", str(scenario.WINDOW)]
        command = [sys.executable, "-m", "ros_adds", "monitor", *settings]
        command += ["--ros-args", "--log-level", "warn"]  # the table below shows the gate
        with subprocess.Popen(command, stdin=subprocess.DEVNULL) as monitor:
            try:
                yield from _watch(node, monitor)
            finally:
                monitor.terminate()


def _watch(node: Any, monitor: "subprocess.Popen[bytes]") -> Iterator[tuple[float, dict[str, Any]]]:
    latest: dict[str, Any] = {}

    def note(name: str, message: Any) -> None:
        latest[name] = message.data

    for name, kind in _TOPICS.items():
        node.create_subscription(kind, f"/adds_monitor/{name}", partial(note, name), 1)
    executor, simulator = SingleThreadedExecutor(), Simulator(node)
    executor.add_node(node)
    deadline = time.monotonic() + 60
    while not simulator.is_subscribed:
        if monitor.poll() is not None:
            raise InputError("The monitor ended as it started. Its own message above says why.")
        if time.monotonic() > deadline:
            raise InputError("The monitor runs but is not found. Allow DDS's UDP on loopback.")
        time.sleep(0.05)
    for seconds in simulator.play():
        if seconds and seconds % 0.5 == 0:
            latest.pop("adds", None)
            for _ in range(2 * len(_TOPICS)):
                executor.spin_once(timeout_sec=0)
            yield seconds, latest
        if seconds >= scenario.DURATION:
            return
