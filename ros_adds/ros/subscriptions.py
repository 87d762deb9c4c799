"""Subscribes to whatever type a topic turns out to have, and drains the queues in one go.

Waking the executor costs far more than taking a message, so no callback ever runs: messages wait in
the middleware's queue until an estimate needs them.
"""

import time
from collections.abc import Callable, Iterator, Set
from functools import partial
from itertools import accumulate, repeat
from operator import itemgetter
from typing import Any, NamedTuple

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from ros_adds import limits
from ros_adds.errors import listing, suggestion
from ros_adds.evaluation.notices import Level, Notice
from ros_adds.formats.messages.readers import MessageType, carries, fault_of, reader_for
from ros_adds.formats.messages.structure import message_class
from ros_adds.streams.messages import Kind
from ros_adds.timing import SECOND
from ros_adds.timing.delay import UsualDelay

_QUEUE = limits.MESSAGE_RATE // 2
_SENT, _RECEIVED = itemgetter("source_timestamp"), itemgetter("received_timestamp")
_IMAGE_QUEUE = 30
_PROBES = 3
_DISCOVERY = 4 * SECOND  # a publisher may take this long to show up
_FAULT_SHOWN = 10 * SECOND


class Received(NamedTuple):
    """Times are nanoseconds."""

    at: int  # on the wall clock
    sent: int  # on the publisher's
    topic: str
    data: bytes
    read: Callable[[bytes], Any]  # which gives None if they cannot be read


class _Terms(NamedTuple):
    type_name: str
    is_reliable: bool
    is_latched: bool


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
        """With `latched`, it also takes what was published before it came."""
        self.topic, self.role = topic, role
        self.subscriptions: list[Any] = []
        self.receipts = ReceiptTimes()
        self.count = self.publishers = 0
        self.wanted = True
        self._node, self._kinds, self._latched = node, kinds, latched
        self._depth = depth or (
            _IMAGE_QUEUE if kinds & {Kind.CAMERA_INFO, Kind.DEPTH, Kind.PICTURE} else _QUEUE
        )
        self._by_terms: dict[_Terms, Any] = {}  # None where the type's package does not load
        self._read: Callable[[bytes], Any]
        self._obstacle: Notice | None = None
        self._offered: set[str] = set()
        self._last_offered = time.monotonic_ns()
        self._fault: tuple[int, Notice] | None = None

    def refresh(self) -> None:
        """Match the publishers that there are now."""
        publishers = self._node.get_publishers_info_by_topic(self.topic) if self.wanted else []
        self._offered, self.publishers = {each.topic_type for each in publishers}, len(publishers)
        self.receipts.probe_again()
        if not self.wanted:
            self._subscribe(set())
        if fitting := sorted(name for name in self._offered if self._may_fit(name)):
            self._last_offered = time.monotonic_ns()
            name = next((t.type_name for t in self._by_terms if t.type_name in fitting), fitting[0])
            profiles = [each.qos_profile for each in publishers if each.topic_type == name]
            self._subscribe(self._terms(name, profiles))

    def drain(self) -> list[Received]:
        """Messages stay bytes, since an overloaded node may have to drop them unread."""
        received: list[Received] = []
        self.receipts.begin_drain(time.time_ns())
        for subscription in self.subscriptions:
            if taken := self._take(subscription):
                self.count += len(taken)
                contents, about = zip(*taken, strict=True)
                sent, told = list(map(_SENT, about)), list(map(_RECEIVED, about))
                arrivals = self.receipts.of(sent, told, time.time_ns())
                left = sent if sent[-1] else arrivals
                received += map(
                    Received, arrivals, left, repeat(self.topic), contents, repeat(self._read)
                )
        return received

    def _take(self, subscription: Any) -> list[tuple[bytes, dict[str, Any]]]:
        take, kind = subscription.handle.take_message, subscription.msg_type
        taken: list[tuple[bytes, dict[str, Any]]] = []
        for _ in range(self._depth):
            try:
                if (message := take(kind, True)) is None:
                    return taken
                taken.append(message)
            except Exception as error:
                self._ignore(error)
        if self._depth == _QUEUE:
            text = f"The queue of {self.topic} overflowed, so messages were lost. Lower its rate."
            self.complain("too_fast", text)
        return taken

    def _decode(self, read: Callable[[bytes], Any], data: bytes) -> Any:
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
            own = {each.topic_name for each in self._node.publishers}
            others = [
                t
                for t, types in graph
                if any(map(self._fits, types)) and t not in own and self._node.count_publishers(t)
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
        return carries(MessageType(type_name), self._kinds)

    def _may_fit(self, type_name: str) -> bool:
        """Of a type whose package is missing, nothing is known."""
        return self._fits(type_name) or fault_of(MessageType(type_name)) is not None

    def _terms(self, type_name: str, profiles: list[Any]) -> set[_Terms]:
        """A reliable or latched subscription matches only publishers that are so too.

        So the latched ones get a subscription of their own, which no other can spoil.
        """
        offers = set()
        for qos in profiles:
            is_reliable = qos.reliability == ReliabilityPolicy.RELIABLE
            is_durable = qos.durability == DurabilityPolicy.TRANSIENT_LOCAL
            offers.add(_Terms(type_name, is_reliable, self._latched and is_reliable and is_durable))
        volatile = [each for each in offers if not each.is_latched]
        return {each for each in offers if each.is_latched} | {*sorted(volatile)[:1]}

    def _subscribe(self, wanted: set[_Terms]) -> None:
        if wanted == self._by_terms.keys():
            return
        for terms in self._by_terms.keys() - wanted:
            if (subscription := self._by_terms.pop(terms)) is not None:
                self._node.destroy_subscription(subscription)
        self._obstacle = None
        for terms in wanted - self._by_terms.keys():
            self._by_terms[terms] = self._create(terms)
        self.subscriptions = [each for each in self._by_terms.values() if each is not None]

    def _create(self, terms: _Terms) -> Any:
        package = terms.type_name.partition("/")[0]
        qos = QoSProfile(depth=self._depth)
        if not terms.is_reliable:
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if terms.is_latched:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        never = ReentrantCallbackGroup()
        never.can_execute = lambda entity: False
        try:
            kind = message_class(terms.type_name)
            reader = reader_for(
                MessageType(terms.type_name), as_picture=Kind.PICTURE in self._kinds
            )
            self._read = partial(self._decode, reader.read)
            return self._node.create_subscription(
                kind, self.topic, lambda message: None, qos, callback_group=never, raw=True
            )
        except Exception as error:  # a missing package, or one without its type support
            text = (
                f"{self.topic} has the type {terms.type_name}, but the package {package} does not "
                f"load ({error!s:.100}). Install it or source its workspace, then restart the node."
            )
            self._obstacle = Notice("missing_package", Level.ERROR, self.topic, text)
            return None


class ReceiptTimes:
    """Cyclone DDS gives 0 as the time of receipt, or the time of the take, which may be far later.

    It does give the time of sending. That is on the publisher's clock, so the least time that any
    message has taken is added to it. All times are nanoseconds on a wall clock.
    """

    def __init__(self) -> None:
        self._transit = UsualDelay()
        self._is_told = False
        self._emptied = self._emptied_before = 0
        self._probes = _PROBES

    @property
    def wants_prompt_take(self) -> bool:
        """Only a message that is taken at once shows the least time."""
        return self._probes > 0 and not self._is_told

    def probe_again(self) -> None:
        self._probes = _PROBES

    def begin_drain(self, now: int) -> None:
        self._emptied_before, self._emptied = self._emptied, now

    def of(self, sent: list[int], received: list[int], now: int) -> list[int]:
        """For the messages of one drain, given what the middleware says of each."""
        self._is_told |= 0 < received[0] < self._emptied
        if self._is_told or not sent[-1]:
            # One that was sent again came after its successors, which had to wait for it.
            return list(
                accumulate(received if all(received) else [x or now for x in received], max)
            )
        self._probes -= 1
        self._transit.observe(sent[-1], now)
        # Each came since the queue was last emptied, which bounds the error between publishers.
        return [min(max(each + self._transit.least, self._emptied_before), now) for each in sent]
