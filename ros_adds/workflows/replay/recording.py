"""Bags and trajectory files as one stream of messages, merged by header stamp."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from operator import itemgetter
from pathlib import Path

from ros_adds.errors import InputError, listing, suggestion
from ros_adds.formats.bags.bag import Bag
from ros_adds.formats.bags.storage import absolute
from ros_adds.formats.messages.readers import carries
from ros_adds.formats.settings_files import is_trajectory
from ros_adds.formats.trajectories import read_trajectory
from ros_adds.geometry.pose import SECOND
from ros_adds.streams.estimates import EstimateStream
from ros_adds.streams.inputs import Inputs
from ros_adds.streams.messages import POSE_KINDS, CameraInfo, Kind, Message, Poses, Source
from ros_adds.workflows.replay import schedule
from ros_adds.workflows.replay.spool import Arrival, Lane, Spool

# What is being done, and the share of it that is done if that is known.
Progress = Callable[[str, float | None], None]

# Epoch, the stamp that replay has reached, topic, messages.
Event = tuple[int, int, str, Iterator[Arrival]]

_FILE = "file:"
_DAY = 86_400 * SECOND


def resolve(text: str) -> Source:
    """A source as typed, to a trajectory file or to a topic with its leading slash."""
    if is_trajectory(text):
        return Source(_FILE + text)
    source = Source.parse(text)
    return Source(absolute(source.topic), source.name)


class Recording(ExitStack):
    """Reads what the streams need, once, and replays it in order."""

    def __init__(self, paths: Sequence[Path], inputs: Inputs, progress: Progress) -> None:
        super().__init__()
        self._inputs, self._progress = inputs, progress
        self._rewind = inputs.lookahead - SECOND
        self._file_damage: dict[int, list[str]] = {}
        with ExitStack() as opened:
            distinct = {path.resolve(): path for path in paths}.values()
            self.bags = [opened.enter_context(Bag(path)) for path in distinct]
            self._check_topics()
            self._spool = opened.enter_context(closing(Spool()))
            # /tf is often the busiest topic, so it is only read once two frames have turned up.
            tf = (self._inputs.tf, self._inputs.tf_static)
            has_tf = any(topic in bag.channels for topic in tf for bag in self.bags)
            named = any(topic in self._inputs.roles for topic in tf)
            if not self._read(with_tf=named or not has_tf):
                self._read(with_tf=True)
            self._schedule()
            self.push(opened.pop_all())

    @property
    def damage(self) -> list[str]:
        of_bags = [text for bag in self.bags for text in bag.damage.values()]
        return of_bags + [text for texts in self._file_damage.values() for text in texts]

    def cut_off_at(self, topic: str, offset: int) -> int | None:
        """The topic's last stamp, on the ground truth's clock, if its input is damaged."""
        damaged = {index for index, bag in enumerate(self.bags) if bag.damage}
        damaged |= {origin for origin, texts in self._file_damage.items() if texts}
        lanes = [lane for lane in self._lanes if (lane.topic, lane.offset) == (topic, offset)]
        if not any(lane.origin in damaged for lane in lanes):
            return None
        return max(block.last_key for lane in lanes for block in lane.blocks)

    def origins(self) -> list[int]:
        """For each epoch, the stamp that lies at 0 s of the recording, as a player counts."""
        reference, origins, elapsed = self._reference, list[int](), 0
        start = self.bags[reference.origin].start if reference.origin < len(self.bags) else None
        for before, block in zip([None, *reference.blocks], reference.blocks, strict=False):
            if block.epoch == len(origins):
                elapsed = before.last_key - origins[-1] if before else 0
                if start is not None and 0 <= (block.arrival or 0) - start < _DAY:
                    elapsed = (block.arrival or 0) - start
                origins.append(block.key - elapsed)
        return origins

    def events(self) -> Iterator[Event]:
        streams = [
            self._depth_events(bag, topic) for bag in self.bags for topic in self._depths(bag)
        ]
        return heapq.merge(self._spooled_events(), *streams, key=itemgetter(0, 1))

    def _check_topics(self) -> None:
        types = {t: c.type_name for bag in self.bags for t, c in bag.channels.items()}
        for topic, role in self._inputs.roles.items():
            kinds = self._inputs.kinds[topic]
            if topic.startswith(_FILE):
                if not Path(topic.removeprefix(_FILE)).is_file():
                    raise InputError(f"The {role} file {topic.removeprefix(_FILE)} does not exist.")
            elif not self.bags:
                raise InputError(f"{role} is the topic {topic}: give a bag, or a trajectory file.")
            elif not carries(types.get(topic, ""), kinds):
                if topic == self._inputs.tf and self._inputs.tf_static in types:
                    continue
                fitting = {t: name for t, name in types.items() if carries(name, kinds)}
                fault = f"holds {types[topic]}" if topic in types else "is not in the recording"
                raise InputError(
                    f"{role} {topic} {fault}.{suggestion(topic, fitting)} Set "
                    f"--{role.replace('_', '-')} to one of: "
                    f"{listing(f'{t} ({name})' for t, name in fitting.items())}. "
                    "`ros-adds info` lists the names inside them."
                )

    def _depths(self, bag: Bag) -> list[str]:
        return [
            t
            for t, kinds in self._inputs.kinds.items()
            if Kind.DEPTH in kinds and t in bag.channels
        ]

    def _read(self, *, with_tf: bool) -> bool:
        """Spool the messages; False, and early, if it turns out that TF is needed after all."""
        inputs = self._inputs
        topics = {t for t, kinds in inputs.kinds.items() if Kind.DEPTH not in kinds}
        if not with_tf:
            topics -= {inputs.tf, inputs.tf_static}
        frames = set(inputs.named_frames)
        shifted = {each.source.topic: each for each in inputs.estimates if each.offset}
        lanes: dict[tuple[int, str, int], Lane] = {}
        count = 0
        for origin, messages in enumerate(self._messages(topics)):
            for topic, message, arrival in messages:
                offset = _offset(shifted[topic], message) if topic in shifted else 0
                lane = lanes.get((origin, topic, offset))
                if lane is None:
                    lane = lanes[origin, topic, offset] = Lane(origin, topic, offset)
                if topic == inputs.tf_static:
                    lane.high = lane.low - 1  # each takes effect at a time of its own
                self._spool.add(lane, message, arrival)
                if not with_tf:
                    if isinstance(message, Poses):
                        frames.update([each.frame for each in message.detections])
                    elif isinstance(message, CameraInfo):
                        frames.add(message.frame)
                    if len(frames) > 1:
                        return False
                if not (count := count + 1) % 10_000:
                    self._progress(f"Reading, {count:,} messages", None)
        self._lanes = list(lanes.values())
        for lane in self._lanes:
            self._spool.flush(lane)
        return True

    def _messages(self, topics: set[str]) -> Iterator[Iterator[tuple[str, Message, int | None]]]:
        for bag in self.bags:
            channels = bag.channels.items()
            kinds = POSE_KINDS | {Kind.CAMERA_INFO}
            yield bag.messages(
                {t for t, c in channels if t in topics and carries(c.type_name, kinds)}
            )
        for origin, topic in enumerate(
            sorted(t for t in topics if t.startswith(_FILE)), len(self.bags)
        ):
            self._file_damage[origin] = []
            rows = read_trajectory(Path(topic.removeprefix(_FILE)), self._file_damage[origin])
            yield ((topic, message, None) for message in rows)

    def _schedule(self) -> None:
        if not self._lanes:
            raise InputError(" ".join(["The sources hold no messages.", *self.damage]))
        static = self._inputs.tf_static
        truths = {t for t, role in self._inputs.roles.items() if role == "ground_truth"} or {
            self._inputs.tf
        }
        for lane in self._lanes:
            if lane.topic != static:
                schedule.tame_wild_blocks(lane, self._rewind)
        self._reference = reference = max(
            self._lanes,
            key=lambda x: (x.topic != static, x.topic in truths and not x.offset, len(x.blocks)),
        )
        schedule.count_epochs(reference, self._rewind)
        for lane in self._lanes:
            if lane.topic == static:
                schedule.follow_static(lane, reference)
            elif lane is not reference:
                schedule.follow(lane, reference, self._rewind)

    def _spooled_events(self) -> Iterator[Event]:
        inputs, hold = self._inputs, self._inputs.lookahead
        # Calibrations hold until they are replaced, so they must not run ahead of the verdicts.
        lasting = {inputs.tf_static} | {
            t for t, kinds in inputs.kinds.items() if Kind.CAMERA_INFO in kinds
        }
        due = sorted(
            (block.epoch, block.key + hold * (lane.topic in lasting), block.serial, block)
            for lane in self._lanes
            for block in lane.blocks
        )
        # The first value of each holds from the start, so the last to be fed must be the first.
        for *_, block in reversed(due):
            if block.topic in lasting:
                yield 0, due[0][1], block.topic, reversed(list(self._spool.read(block)))
        for done, (epoch, key, _, block) in enumerate(due):
            if not done % 50:
                self._progress("Scoring", done / len(due))
            yield epoch, key, block.topic, self._spool.read(block)

    def _depth_events(self, bag: Bag, topic: str) -> Iterator[Event]:
        """Too large to spool, so read in a pass of their own and fed just in time."""
        shift = self._inputs.estimates[0].offset + self._inputs.lookahead - SECOND // 2
        last_epoch, epoch, previous = self._reference.blocks[-1].epoch, 0, None
        for _, message, arrival in bag.messages({topic}):
            stamp = message.stamp or arrival
            epoch += previous is not None and stamp < previous - self._rewind and epoch < last_epoch
            previous = stamp
            yield epoch, stamp + shift, topic, iter([(message, arrival)])


def _offset(stream: EstimateStream, message: Message) -> int:
    """`time_offset` for an estimate; 0 for a transform on the same topic about another frame."""
    name = stream.source.name
    if name and isinstance(message, Poses) and message.are_transforms:
        return stream.offset if any(d.name in (name, "") for d in message.detections) else 0
    return stream.offset
