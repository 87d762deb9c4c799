"""Bags and trajectory files as one recording, replayed in the order of time."""

import heapq
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import ExitStack, closing
from functools import partial
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from ros_adds.errors import InputError, listing, suggestion
from ros_adds.evaluation.missed.counter import Margins
from ros_adds.evaluation.notices import Level, Notice
from ros_adds.formats.bags.bag import Bag
from ros_adds.formats.bags.storage import Channel
from ros_adds.formats.messages.readers import carries, fault_of, reader_for
from ros_adds.streams.camera import DepthImages
from ros_adds.streams.estimates import Estimate, EstimateStream
from ros_adds.streams.inputs import Inputs
from ros_adds.streams.messages import DepthImage, Kind
from ros_adds.timing import SECOND
from ros_adds.timing.timeline import Rank, Timeline
from ros_adds.workflows.replay.bag_clock import BagClock, has_clock
from ros_adds.workflows.replay.indices import pair_by_index
from ros_adds.workflows.replay.needs import NeededLinks
from ros_adds.workflows.replay.overlaps import resolve_overlaps
from ros_adds.workflows.replay.parts import FILE, Arrived, Part
from ros_adds.workflows.replay.spool import EstimateLane, Parking, Spool

# What is being done, and the share of it that is done if that is known.
Progress = Callable[[str, float | None], None]

_Event = tuple[int, Callable[[], None]]  # a time, and what is to be handed over then

_DAY = 86_400 * SECOND
_MESSAGES_AT_ONCE = 250
_EARLY = 10_000  # messages; up to here, starting again costs little
_REPLAY_PROGRESS_PERIOD = 50  # blocks


class Recording(ExitStack):
    """Reads each input once, in the order written, as the node would have received it.

    The streams place its messages in time, and what they hand over is parked until `replay`.
    """

    def __init__(self, bags: Sequence[Bag], inputs: Inputs, progress: Progress) -> None:
        super().__init__()
        self.bags, self._inputs, self._progress = bags, inputs, progress
        self._check_topics()
        self._find_cameras()
        files = sorted(t.removeprefix(FILE) for t in inputs.kinds if t.startswith(FILE))
        tables = [Part(file, inputs.columns.get(FILE + file)) for file in files]
        self._notices = pair_by_index(tables, inputs)
        self._parts = [*map(Part, bags), *tables]
        with ExitStack() as opened:
            self._spool = opened.enter_context(closing(Spool()))
            # /tf and /clock are often the busiest topics, so they are read only if they are needed.
            self._links = NeededLinks(inputs)
            while not self._read():
                pass
            if self._adopt_clocks():
                self._read()
            if not self._message_count:
                raise InputError(" ".join(["The sources hold no messages.", *self.damage]))
            resolve_overlaps(self._parts)
            self.push(opened.pop_all())

    @property
    def damage(self) -> list[str]:
        return [text for part in self._parts for text in part.damage]

    def notices(self) -> Iterator[Notice]:
        """Segments are matched by their order, so each input must have as many."""
        yield from self._notices
        timed = [part for part in self._parts if part.timeline.segments]
        counts = [part.timeline.segment for part in timed]
        if len(set(counts)) > 1 and not all(self._has_both_sides(part) for part in timed):
            each = ", ".join(f"{n} times in {p.name}" for n, p in zip(counts, timed, strict=True))
            text = (
                f"Time starts anew {each}, so it is unclear which stretches belong together. "
                "Record all sources in one bag, or cut the inputs to one stretch."
            )
            yield Notice("clock_step", Level.ERROR, "recording", text)

    def estimates(self, stream: EstimateStream) -> Iterator[Estimate]:
        return (each for _, lane in self._lanes_of(stream) for each in lane.estimates())

    def margins(self, stream: EstimateStream) -> Margins:
        """Going by the record times."""
        lanes = sorted(self._lanes_of(stream), key=lambda each: each[1].blocks[0].first)
        if not lanes:
            return Margins()
        (opening, early), (closing_part, late) = lanes[0], lanes[-1]
        first = next((each.arrival for each in early.read(early.blocks[0])), None)
        last = next((each.arrival for each in late.read(late.blocks[-1])[::-1]), None)
        start, end = opening.span[0], closing_part.span[1]
        return Margins(_within_a_day(start, first) or 0, _within_a_day(last, end) or 0)

    def cut_off_at(self, stream: EstimateStream) -> int | None:
        """The time of the stream's last message, if its input is damaged."""
        lanes = list(self._lanes_of(stream))
        if not any(part.damage for part, _ in lanes):
            return None
        return max(block.last for _, lane in lanes for block in lane.blocks)

    def origins(self) -> list[int]:
        """For each segment, the ground truth's stamp at 0 s of the recording."""
        timed = [part for part in self._parts if part.timeline.segments]
        if not timed:
            return [0]
        part = min(timed, key=lambda p: (-p.timeline.leader.rank, p.timeline.segments[0].first))
        origins, elapsed = [], 0
        for segment in part.timeline.segments:
            recorded = _within_a_day(part.span[0], segment.first_arrival)
            origins.append(segment.first - max(elapsed, recorded or 0))
            elapsed = (segment.last or 0) - origins[-1]
        return origins

    def replay(self) -> Iterator[int]:
        """Hands all that was parked to its sinks, and gives each time before doing so."""
        depths = [
            self._depth_events(bag, topic, images)
            for (topic, _), images in self._inputs.depths.items()
            for bag in self.bags
            if topic in bag.channels
        ]
        for time, hand_over in heapq.merge(self._parked_events(), *depths, key=itemgetter(0)):
            yield time
            hand_over()

    def _check_topics(self) -> None:
        types = {t: c.type for bag in self.bags for t, c in bag.channels.items()}
        for topic, role in self._inputs.roles.items():
            kinds = self._inputs.kinds[topic]
            if topic.startswith(FILE):
                if not Path(topic.removeprefix(FILE)).exists():
                    raise InputError(f"The {role} file {topic.removeprefix(FILE)} does not exist.")
            elif not self.bags:
                raise InputError(f"{role} is the topic {topic}: give a bag, or a trajectory file.")
            elif topic not in types or not carries(types[topic], kinds):
                if topic in self._inputs.tf and not self._inputs.tf_static.isdisjoint(types):
                    continue
                if topic in types and (unknown := fault_of(types[topic])):
                    raise InputError(f"{role} {topic}: {unknown}")
                fitting = {t: each.name for t, each in types.items() if carries(each, kinds)}
                fault = (
                    f"holds {types[topic].name}" if topic in types else "is not in the recording"
                )
                raise InputError(
                    f"{role} {topic} {fault}.{suggestion(topic, fitting)} Set "
                    f"--{role.replace('_', '-')} to one of: "
                    f"{listing(f'{t} ({name})' for t, name in fitting.items())}. "
                    "`ros-adds info` lists the names inside them."
                )

    def _find_cameras(self) -> None:
        for bag in self.bags if self._inputs.seeks_cameras else ():
            for topic, channel in bag.channels.items():
                if carries(channel.type, {Kind.CAMERA_INFO}):
                    self._inputs.read_camera_info(topic)

    def _lanes_of(self, stream: EstimateStream) -> Iterator[tuple[Part, EstimateLane]]:
        for part in self._parts:
            for lane in part.lanes:
                if (
                    isinstance(lane, EstimateLane)
                    and lane.receiver is stream.deliver
                    and lane.blocks
                ):
                    yield part, lane

    def _has_both_sides(self, part: Part) -> bool:
        has_estimates = any(isinstance(lane, EstimateLane) for lane in part.lanes)
        return has_estimates and part.timeline.leader.rank is Rank.TRUTH

    def _adopt_clocks(self) -> bool:
        """Record times are no stand-in for stamps if the other stamps are simulated time."""
        if not any(part.timeline.has_unstamped for part in self._parts):
            return False
        delays = [stream.delay for stream in self._inputs.ground_truths.values()]
        delays += [stream.delay for stream in self._inputs.estimates]
        if not any(abs(delay or 0) > _DAY for delay in delays):
            return False
        for part in self._parts:
            part.clock = BagClock(part.bag) if part.bag and has_clock(part.bag) else None
        return any(part.clock for part in self._parts)

    def _read(self) -> bool:
        """False, and early if possible, where it turns out that more of TF is needed."""
        inputs, links, count = self._inputs, self._links, 0
        inputs.clear()
        self._spool.clear()
        links.begin()
        has_tf = any(topic in bag.channels for topic in links.topics for bag in self.bags)
        skipped = () if links.reads_tf else links.topics
        wanted = {t: k for t, k in inputs.kinds.items() if Kind.DEPTH not in k and t not in skipped}
        for part in self._parts:
            part.timeline = inputs.begin(parking := Parking(self._spool))
            part.lanes = parking.lanes
            messages = self._messages(part, wanted)
            while batch := list(islice(messages, _MESSAGES_AT_ONCE)):
                self._feed(batch, is_file=part.bag is None)
                for topic, message, _ in batch if has_tf else ():
                    links.note(topic, message)
                count += len(batch)
                if has_tf and links.has_missed_some and (count <= _EARLY or not links.reads_tf):
                    return False
                self._progress(f"Reading, {count:,} messages", None)
            inputs.flush()
            for lane in part.lanes:
                lane.flush()
        self._message_count = count
        return not (has_tf and links.has_missed_some)

    def _feed(self, batch: list[Arrived], *, is_file: bool) -> None:
        if is_file and isinstance(batch[0][1], tuple):
            self._inputs.add_rows(batch[0][0], list(map(itemgetter(1), batch)))
            return
        for topic, message, arrival in batch:
            self._inputs.add(topic, message, arrival)

    def _messages(self, part: Part, wanted: Mapping[str, Set[Kind]]) -> Iterator[Arrived]:
        if part.bag is None:
            return part.file_messages(as_samples=self._inputs.takes_samples(FILE + part.name))

        def reader(channel: Channel) -> Callable[[bytes], Any]:
            if channel.topic in self._links.topics:
                return self._links.reader(channel)
            found = reader_for(channel.type)
            return (self._inputs.takes_samples(channel.topic) and found.read_sample) or found.read

        channels = part.bag.channels.items()
        return part.bag_messages(
            {t for t, c in channels if carries(c.type, wanted.get(t, ()))}, reader
        )

    def _parked_events(self) -> Iterator[_Event]:
        blocks = [block for part in self._parts for lane in part.lanes for block in lane.blocks]
        blocks.sort(key=lambda block: block.first)
        for done, block in enumerate(blocks):
            if not done % _REPLAY_PROGRESS_PERIOD:
                self._progress("Scoring", done / len(blocks))
            yield block.first, partial(block.lane.replay, block)

    def _depth_events(self, bag: Bag, topic: str, images: DepthImages) -> Iterator[_Event]:
        """Too large to park, so read in a pass of their own and handed over just in time."""
        shift, ready = self._inputs.lookahead - SECOND // 2, list[_Event]()
        clock = images.clock(
            Timeline(),
            lambda time, pixels: ready.append((time + shift, partial(images.keep, time, pixels))),
        )
        for _, message, arrival in bag.messages({topic}):
            assert isinstance(message, DepthImage)
            clock.add(message.stamp, arrival, message.pixels)
            yield from ready
            ready.clear()
        clock.flush()
        yield from ready


def _within_a_day(earlier: int | None, later: int | None) -> int | None:
    """The time between two record times, unless they are on different clocks."""
    if earlier is None or later is None or not 0 <= later - earlier < _DAY:
        return None
    return later - earlier
