"""Starts and stops rclpy around a node, with signals that only ask it to stop."""

import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ros_adds.errors import InputError

try:
    import rclpy
    from rclpy.signals import SignalHandlerOptions
except ImportError as error:
    raise InputError(
        f"ROS 2 is needed, and rclpy does not load ({error}). Source your ROS installation or, on "
        "a machine without one, install the `ros` extra of this package."
    ) from error


@contextmanager
def running_node(name: str, arguments: Sequence[str] = ()) -> Iterator[Any]:
    try:
        rclpy.init(args=["ros-adds", *arguments], signal_handler_options=SignalHandlerOptions.NO)
        node = rclpy.create_node(name)
    except (RuntimeError, ValueError) as error:
        raise InputError(f"ROS does not start; check --ros-args. It says: {error}") from error
    try:
        yield node
    finally:
        node.destroy_node()
        rclpy.try_shutdown()


@contextmanager
def stop_request() -> Iterator[Callable[[], bool]]:
    """Whether a signal to stop has come. More of them, as `ros2 launch` sends, do no harm."""
    stops = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        stops.append(signal.SIGHUP)
    received: list[int] = []
    for each in stops:
        signal.signal(each, lambda number, _frame: received.append(number))
    yield lambda: bool(received)
    for each in stops:  # Python drops its handlers while it shuts down
        signal.signal(each, signal.SIG_IGN)
