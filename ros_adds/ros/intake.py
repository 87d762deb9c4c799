"""Takes the messages of all the plan's topics, in the order in which they came."""

import time
from collections import deque
from collections.abc import Iterator, Set
from operator import attrgetter
from typing import Any

from ros_adds.evaluation.notices import Level, Notice
from ros_adds.formats.messages.readers import MessageType, carries
from ros_adds.ros.clock import NodeClock
from ros_adds.ros.subscriptions import Inbox, Received
from ros_adds.streams.messages import Arrived, CameraInfo, Kind, Origin
from ros_adds.streams.plan import Plan
from ros_adds.timing import SECOND

_SLICE = SECOND // 20  # of reading, after which scoring and the gate get their turn
_LONGEST_WAIT = SECOND  # of messages that are taken and not yet read
_START_OF_PLAYER = 12 * SECOND  # after the node's, by which /clock must run
_START_OF_CLOCK = 2 * SECOND  # the same, after the first estimate
_CAMERA_INFO = frozenset({Kind.CAMERA_INFO})
_LATCHED = frozenset({Kind.CAMERA_INFO, Kind.LABEL})
_MOST_CAMERAS = 100


class Intake:
    def __init__(self, node: Any, plan: Plan, clock: NodeClock) -> None:
        self.clock, self._plan = clock, plan
        self.inboxes = [
            Inbox(node, str(topic), kinds, role, topic in plan.tf_static or kinds <= _LATCHED)
            for topic, (kinds, role, _) in plan.uses.items()
        ]
        self._clock_topic = plan.full_name("/clock") if clock.simulated else None
        if self._clock_topic:
            self.inboxes.append(Inbox(node, self._clock_topic, {Kind.CLOCK}, None, False))
        self._estimate_topics = {each.source.origin for each in plan.estimates}
        # Estimates first, so that all that came before one of them is drained too.
        self._in_turn = sorted(self.inboxes, key=lambda x: x.topic not in self._estimate_topics)
        self._cameras = _CameraSearch(node, plan) if plan.seeks_cameras else None
        self._unread: deque[Received] = deque()
        self._unread_since = 0
        self._dropped_at: int | None = None
        self._clock_due = time.monotonic_ns() + _START_OF_PLAYER

    @property
    def is_busy(self) -> bool:
        return bool(self._unread)

    @property
    def _has_rival_clocks(self) -> bool:
        return self.clock.simulated and self.inboxes[-1].publishers > 1

    def awaited(self, *, everything: bool) -> list[Any]:
        """Only estimates wake the node, unless one of them waits for something else."""
        return [
            subscription
            for inbox in self.inboxes
            if everything
            or inbox.topic in self._estimate_topics
            or inbox.receipts.wants_prompt_take
            for subscription in inbox.subscriptions
        ]

    def drop_if_behind(self) -> set[Origin]:
        """Gives the topics whose messages have waited too long to be read, and are dropped."""
        if not self._unread or time.monotonic_ns() - self._unread_since <= _LONGEST_WAIT:
            return set()
        lost: set[Origin] = {each.topic for each in self._unread}
        # A static transform is sent only once.
        self._unread = deque(each for each in self._unread if each.topic in self._plan.tf_static)
        self._dropped_at = self._unread_since = time.monotonic_ns()
        return lost

    def take(self, *, final: bool = False) -> Iterator[Arrived]:
        """What is queued, for as long as a slice of time lasts."""
        began, unread, clock = time.monotonic_ns(), self._unread, self.clock
        if not unread:
            self._unread_since = began
        batch = [each for inbox in self._in_turn if inbox.subscriptions for each in inbox.drain()]
        unread.extend(sorted(batch, key=attrgetter("at")))
        deadline = began + (_LONGEST_WAIT if final else _SLICE)
        while unread and time.monotonic_ns() < deadline:
            received, sent, topic, data, read = unread.popleft()
            if (message := read(data)) is None:
                continue
            if topic in self._estimate_topics:
                self._clock_due = min(self._clock_due, began + _START_OF_CLOCK)
            if topic != self._clock_topic or clock.advance(
                message.stamp, sent, is_contested=self._has_rival_clocks
            ):
                yield topic, message, clock.arrival(received)
        if self._cameras is not None:
            yield from self._cameras.take()

    def refresh(self, frame_ids: Set[str], *, needs_tree: bool, everything: bool) -> None:
        """Look for publishers: of the topics that have none yet, or of all.

        `frame_ids` are those of the estimates.
        """
        if self._cameras is not None:
            self._cameras.refresh(frame_ids, everything=everything)
        for inbox in self.inboxes:
            is_idle = inbox.role is None and inbox.topic != self._clock_topic and not needs_tree
            if inbox.role is None and inbox.topic in self._plan.tf:
                inbox.wanted = needs_tree
            if everything or not (inbox.subscriptions or is_idle):
                inbox.refresh()

    def notices(self) -> Iterator[Notice]:
        lacks_clock = self.clock.simulated and not self.clock.simulated_time
        if lacks_clock and time.monotonic_ns() < self._clock_due:
            return  # a player or a simulator is still starting
        for inbox in self.inboxes:
            yield from inbox.notices()
        if self._dropped_at is not None and time.monotonic_ns() - self._dropped_at < 2 * SECOND:
            text = (
                "Messages come faster than they can be read, so some are dropped. Lower their "
                "rates, or publish only the objects of interest."
            )
            yield Notice("overload", Level.WARNING, "topics", text)
        if self._has_rival_clocks:
            text = (
                "/clock has several publishers, as when Humble plays a bag that holds /clock with "
                "--clock. The earlier of the times is followed. Play it without --clock."
            )
            yield Notice("several_clocks", Level.WARNING, "/clock", text)
        if lacks_clock:
            text = (
                "use_sim_time is set, but the clock stands at zero. Publish /clock, as "
                "`ros2 bag play --clock` does, or set `use_sim_time` to false."
            )
            yield Notice("no_clock", Level.ERROR, "/clock", text)


class _CameraSearch:
    """For `camera_info: auto`. Listens to each such topic until its frame is known.

    From then on it listens only to the right one, since some drivers start a stream for any
    subscriber, and a needless one would load the robot.
    """

    def __init__(self, node: Any, plan: Plan) -> None:
        self._node, self._plan = node, plan
        self._inboxes: dict[str, Inbox] = {}
        self._frame_ids: dict[str, str] = {}  # by topic
        self._found: list[Arrived] = []

    def take(self) -> list[Arrived]:
        found, self._found = self._found, []
        return found

    def refresh(self, frame_ids: Set[str], *, everything: bool) -> None:
        for topic, types in self._node.get_topic_names_and_types() if everything else ():
            is_new = topic not in self._plan.uses and topic not in self._inboxes
            has_room = len(self._inboxes) < _MOST_CAMERAS
            if is_new and has_room and any(carries(MessageType(t), _CAMERA_INFO) for t in types):
                self._inboxes[topic] = Inbox(self._node, topic, _CAMERA_INFO, None, True, depth=1)
        for topic, inbox in self._inboxes.items():
            if everything:
                inbox.wanted = topic not in self._frame_ids or self._frame_ids[topic] in frame_ids
                inbox.refresh()
            for each in inbox.drain() if everything or topic not in self._frame_ids else ():
                if isinstance(message := each.read(each.data), CameraInfo):
                    self._frame_ids[topic] = message.frame
                    self._found.append((topic, message, None))
