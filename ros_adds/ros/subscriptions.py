"""Subscribes to whatever type a topic turns out to have, and drains the queues in one go.

Waking the executor costs far more than taking a message, so no callback ever runs: messages wait in
the middleware's queue until an estimate needs them.
"""

import time
from collections.abc import Callable, Iterator, Set
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message

from ros_adds import limits
from ros_adds.errors import listing, suggestion
from ros_adds.evaluation.notices import Level, Notice
from ros_adds.formats.messages.readers import carries, reader_for
from ros_adds.formats.messages.wire import FROM_BYTES
from ros_adds.geometry.pose import SECOND
from ros_adds.streams.messages import Kind, Message

_QUEUE = limits.MESSAGE_RATE // 2
_IMAGE_QUEUE = 30
_DISCOVERY = 5 * SECOND // 2  # a publisher may take this long to show up
_FAULT_SHOWN = 10 * SECOND


class Received(NamedTuple):
    arrival: int  # nanoseconds on the wall clock
    sent: int  # and on the publisher's
    topic: str
    read: Callable[[], Message | None]  # None for a message that cannot be read


class Inbox:
    """One topic. `role` is the setting that names it; TF and /clock have none."""

    def __init__(
        self,
        node: Any,
        topic: str,
        kinds: Set[Kind],
        role: str | None,
        latched: bool,
        depth: int = 0,
    ) -> None:
        self.topic, self.role = topic, role
        self.subscription: Any = None
        self.count = 0
        self.wanted = True
        self._node, self._kinds, self._latched = node, kinds, latched
        self._depth = depth or (_IMAGE_QUEUE if kinds & {Kind.CAMERA_INFO, Kind.DEPTH} else _QUEUE)
        self._terms: tuple[str, bool, bool] | None = None  # type, reliable, latched
        self._read: Callable[[bytes], Message]
        self._obstacle: Notice | None = None
        self._offered: set[str] = set()
        self._last_offered = time.monotonic_ns()
        self._fault: tuple[int, Notice] | None = None

    def refresh(self) -> None:
        """Match the publishers: reliable only if all of them are, since it matches no other."""
        publishers = self._node.get_publishers_info_by_topic(self.topic) if self.wanted else []
        self._offered = {each.topic_type for each in publishers}
        fitting = sorted(name for name in self._offered if self._fits(name))
        if not self.wanted:
            self._unsubscribe()
        if not fitting:
            return
        self._last_offered = time.monotonic_ns()
        name = self._terms[0] if self._terms and self._terms[0] in fitting else fitting[0]
        profiles = [each.qos_profile for each in publishers if each.topic_type == name]
        reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in profiles)
        latched = self._latched and all(
            qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in profiles
        )
        if (name, reliable, latched) != self._terms:
            self._subscribe(name, reliable, latched)

    def drain(self, into: list[Received]) -> None:
        """Messages stay bytes, since an overloaded node may have to drop them unread."""
        subscription = self.subscription
        take, kind = subscription.handle.take_message, subscription.msg_type
        for _ in range(self._depth):
            try:
                taken = take(kind, True)
            except Exception as error:
                self._ignore(error)
                continue
            if taken is None:
                return
            self.count += 1
            data, about = taken
            received = about["received_timestamp"] or time.time_ns()
            read = partial(self._decode, self._read, data)
            into.append(Received(received, about["source_timestamp"] or received, self.topic, read))
        if self._depth == _QUEUE:
            text = f"The queue of {self.topic} overflowed, so messages were lost. Lower its rate."
            self.complain("too_fast", text)

    def _decode(self, read: Callable[[bytes], Message], data: bytes) -> Message | None:
        try:
            return read(data)
        except Exception as error:  # no message may stop the node
            self._ignore(error)
            return None

    def _ignore(self, error: Exception) -> None:
        self.complain("bad_message", f"A message on {self.topic} is ignored: {error!s:.200}")

    def complain(self, code: str, text: str) -> None:
        self._fault = time.monotonic_ns(), Notice(code, Level.WARNING, self.topic, text)

    def notices(self) -> Iterator[Notice]:
        if self._fault and time.monotonic_ns() - self._fault[0] < _FAULT_SHOWN:
            yield self._fault[1]
        if self._obstacle and self.wanted and self._offered:
            yield self._obstacle
        elif self.role and time.monotonic_ns() - self._last_offered > _DISCOVERY:
            graph = self._node.get_topic_names_and_types()
            others = [
                t
                for t, types in graph
                if any(map(self._fits, types)) and self._node.count_publishers(t)
            ]
            fault = (
                f"{self.topic} is a {listing(self._offered)}, no use as {self.role}."
                if self._offered
                else f"Nothing publishes {self.topic}."
            )
            text = (
                f"{fault}{suggestion(self.topic, others)} Start its publisher, or set "
                f"`{self.role}` to one of these topics: {listing(others):.1000}."
            )
            yield Notice("wrong_topic", Level.ERROR, self.topic, text)

    def _fits(self, type_name: str) -> bool:
        return carries(type_name, self._kinds)

    def _subscribe(self, type_name: str, reliable: bool, latched: bool) -> None:
        self._unsubscribe()
        self._terms, self._obstacle = (type_name, reliable, latched), None
        package, *_, name = type_name.split("/")
        qos = QoSProfile(
            depth=self._depth,
            reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
            durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        )
        never = ReentrantCallbackGroup()
        never.can_execute = lambda entity: False
        try:
            kind = getattr(import_module(f"{package}.msg"), name)
            self._read = FROM_BYTES.get(type_name) or _by_attribute(type_name, kind)
            self.subscription = self._node.create_subscription(
                kind,
                self.topic,
                lambda message: None,
                qos,
                callback_group=never,
                raw=True,
            )
        except Exception as error:  # a missing package, or one without its type support
            text = (
                f"{self.topic} has the type {type_name}, but the package {package} does not load "
                f"({error!s:.100}). Install it or source its workspace, then restart the node."
            )
            self._obstacle = Notice("missing_package", Level.ERROR, self.topic, text)

    def _unsubscribe(self) -> None:
        if self.subscription is not None:
            self._node.destroy_subscription(self.subscription)
        self.subscription = self._terms = None


def _by_attribute(type_name: str, kind: type) -> Callable[[bytes], Message]:
    reader = reader_for(type_name)
    assert reader is not None
    return lambda data: reader.read(deserialize_message(data, kind))
