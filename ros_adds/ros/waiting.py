"""Sleeps until a message or a service request comes, at a fraction of the executor's cost."""

from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation


class Waiter:
    def __init__(self, node: Any, most_subscriptions: int) -> None:
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self._services = [service.handle for service in node.services]
        self._wait_set = rclpy_implementation.WaitSet(
            most_subscriptions, 0, 0, 0, len(self._services), 0, node.context.handle
        )

    def wait(self, subscriptions: list[Any], nanoseconds: int) -> None:
        """Requests, such as those for parameters, are served by the executor before returning."""
        wait_set = self._wait_set
        wait_set.clear_entities()
        for subscription in subscriptions:
            wait_set.add_subscription(subscription.handle)
        for service in self._services:
            wait_set.add_service(service)
        wait_set.wait(max(nanoseconds, 0))
        if wait_set.get_ready_entities("service"):
            self._executor.spin_once(timeout_sec=0)

    def close(self) -> None:
        self._executor.shutdown()
        self._wait_set.destroy_when_not_in_use()
