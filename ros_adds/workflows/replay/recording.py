"""Bags and trajectory files as one recording, replayed in the order of time."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import chain
from operator import itemgetter
from pathlib import Path

from ros_adds.errors import InputError
from ros_adds.evaluation.missed.recorded_schedule import Overview, Take
from ros_adds.evaluation.missed.schedule import Span
from ros_adds.evaluation.notices import Level, Notice
from ros_adds.formats.bags.bag import Bag
from ros_adds.formats.messages.readers import carries
from ros_adds.formats.trajectories.sources import read_bodies
from ros_adds.streams.batches import Batch, PoseTable
from ros_adds.streams.deliveries import Address, Delivery, Link, Static
from ros_adds.streams.estimates import Estimate
from ros_adds.streams.inputs import Streams
from ros_adds.streams.messages import Arrived, FixedPose, Kind, Poses
from ros_adds.streams.plan import BodyPlan, EstimatePlan, Plan
from ros_adds.streams.status import StreamStatus, over_all_inputs
from ros_adds.timing import NEVER, SECOND, nanoseconds, segment_of, stamp_of
from ros_adds.timing.timeline import Rank
from ros_adds.workflows.replay.bag_clock import BagClock, has_clock
from ros_adds.workflows.replay.indices import pair_by_index
from ros_adds.workflows.replay.needs import NeededLinks
from ros_adds.workflows.replay.overlaps import copied_estimates
from ros_adds.workflows.replay.parts import Part
from ros_adds.workflows.replay.spool import BLOCK_SPAN, Block, Spool
from ros_adds.workflows.replay.takes import DAY, takes_of, within_a_day

# What is being done, and the share of it that is done if that is known.
Progress = Callable[[str, float | None], None]

_MESSAGES_AT_ONCE = 2500
_REPLAY_PROGRESS_PERIOD = 10  # blocks


class Recording(ExitStack):
    """Reads each input once, in the order written, as the node would have received it.

    The streams place its messages in time, and what they hand over is parked until `replay`.
    """

    def __init__(self, bags: Sequence[Bag], plan: Plan, progress: Progress) -> None:
        super().__init__()
        self._bags, self._plan, self._progress = bags, plan, progress
        longest = max(own.settings.max_latency for own in plan.objects.values())
        self.lookahead = nanoseconds(longest) + SECOND  # within it, all that bears on a frame comes
        self.reach = self.lookahead + BLOCK_SPAN  # by which a stream may be ahead of the frames
        self._files = sorted(origin for origin in plan.uses if isinstance(origin, Path))
        self._indexed, self._notices = pair_by_index(self._files, plan)
        self._message_count = 0
        with ExitStack() as opened:
            self._spool = opened.enter_context(closing(Spool()))
            # /tf and /clock are often the busiest topics, so they are read only if they are needed.
            links = NeededLinks(plan, bags)
            while not (parts := self._read(links, {})):
                pass
            if clocks := self._simulated_clocks(parts):
                parts = self._read(links, clocks)
            self._parts = [copied_estimates(part, parts[:k]) for k, part in enumerate(parts)]
            if not self._message_count:
                raise InputError(" ".join(["The sources hold no messages.", *self.damage]))
            self.push(opened.pop_all())

    @property
    def damage(self) -> list[str]:
        of_files = [text for part in self._parts[len(self._bags) :] for text in part.damage]
        return [*(text for bag in self._bags for text in bag.damage.values()), *of_files]

    def status(self) -> StreamStatus:
        return over_all_inputs([part.streams.status() for part in self._parts])

    def notices(self) -> Iterator[Notice]:
        """Segments are matched by their order, so each input must have as many."""
        yield from self._notices
        timed = [part for part in self._parts if part.streams.timeline.segments]
        counts = [part.streams.timeline.segment for part in timed]
        if len(set(counts)) > 1 and not all(map(_has_both_sides, timed)):
            each = ", ".join(f"{n} times in {p.name}" for n, p in zip(counts, timed, strict=True))
            text = (
                f"Time starts anew {each}, so it is unclear which stretches belong together. "
                "Record all sources in one bag, or cut the inputs to one stretch."
            )
            yield Notice("clock_step", Level.ERROR, "recording", text)

    def estimates(self, source: EstimatePlan) -> Iterator[Estimate]:
        for part in self._holding(source):
            yield from chain.from_iterable(map(part.items, part.blocks[source]))

    def overview(self, source: EstimatePlan, wanted_of: Callable[[Span], Span]) -> Overview:
        truths = [self._plan.objects[name].truth for name in source.objects]
        takes = [Take(*each, wanted_of(each[0])) for each in takes_of(self._parts, source, truths)]
        files = self._parts[len(self._bags) :] if isinstance(source.source.origin, Path) else []
        blocks = (
            (part, block) for part in files for own in truths for block in part.blocks.get(own, ())
        )
        times = chain.from_iterable(part.items(block).times() for part, block in blocks)
        rows = sorted(times)
        is_indexed = source.source.origin in self._indexed
        lasting = (address for part in self._parts for address, _ in part.lasting)
        is_fixed = isinstance(source.truth.source, FixedPose) or any(
            isinstance(each, Static) and each.owner == source.truth for each in lasting
        )
        return Overview(self.estimates(source), takes, rows, is_fixed, is_indexed, self.lookahead)

    def cut_off_at(self, source: EstimatePlan) -> int | None:
        """The time of the source's last message, if its input is damaged."""
        parts = self._holding(source)
        if not any(part.damage for part in parts):
            return None
        return max(block.last for part in parts for block in part.blocks[source])

    def origins(self) -> list[int]:
        """For each segment, the ground truth's stamp at 0 s of the recording."""
        timed = [part for part in self._parts if part.streams.timeline.segments]
        if not timed:
            return [0]
        return _origins(
            min(timed, key=lambda p: (-(t := p.streams.timeline).leader.rank, t.segments[0].first))
        )

    def bags(self) -> list[tuple[str, list[int]]]:
        """Each with its own origins, if it holds poses."""
        return [
            (str(bag.path.absolute()), _origins(p))
            for bag, p in zip(self._bags, self._parts, strict=False)
        ]

    def locate(self, name: str, time: int) -> tuple[str | None, float]:
        """The bag that holds the object's estimates of that time, and the seconds into it."""
        (source,) = (each for each in self._plan.estimates if name in each.objects)
        segment = segment_of(time)
        places = [
            (source in part.blocks, path, stamp_of(time) - origins[segment])
            for (path, origins), part in zip(self.bags(), self._parts, strict=False)
            if segment < len(origins)
        ]
        if not places:
            return None, (stamp_of(time) - self.origins()[: segment + 1][-1]) / SECOND
        # Of those that began before, the last.
        _, path, since = min(places, key=lambda p: (p[2] < -SECOND // 4, not p[0], abs(p[2])))
        return path, max(since, 0) / SECOND

    def replay(self) -> Iterator[tuple[int, list[Delivery]]]:
        """All that was placed, each piece with the time up to which it completes the recording."""
        # A depth image is at hand only for a moment. Otherwise, larger pieces take less time.
        period = 0 if self._plan.depths else BLOCK_SPAN // 2
        placed = [each for part in self._parts for each in part.lasting]
        time, given_at = 0, 2 * NEVER
        depths = map(self._depth_images, self._bags)
        for time, delivery in heapq.merge(self._parked(), *depths, key=itemgetter(0)):
            if time - given_at >= period:
                yield time, placed
                placed, given_at = [], time
            placed.append(delivery)
        yield time, placed

    def _holding(self, address: Address) -> list[Part]:
        parts = [part for part in self._parts if address in part.blocks]
        return sorted(parts, key=lambda part: part.blocks[address][0].first)

    def _read(self, links: NeededLinks, clocks: dict[Path, BagClock]) -> list[Part]:
        """Nothing, and early if possible, where it turns out that more of TF is needed."""
        self._spool.clear()
        self._message_count, parts = 0, []
        links.begin()
        for bag in self._bags:
            read = bag.batches(self._topics(bag, links))
            if clock := clocks.get(bag.path):
                read = map(clock.simulated, read)
            part = self._part(str(bag.path), links.sifted(read), [])
            span = bag.start, bag.end
            if clock and span[0] is not None and span[1] is not None:
                span = clock.at(span[0]), clock.at(span[1])
            parts.append(part._replace(span=span, damage=list(bag.damage.values())))
            if links.has_missed_some:
                return []
        for path in self._files:
            rows: Iterable[Poses | PoseTable]
            if path in self._indexed:
                rows, damage = self._indexed[path]
            else:
                rows = read_bodies(path, damage := [], self._plan.uses[path].columns)
            parts.append(self._part(str(path), links.sifted(_batches(path, rows)), damage))
        return [] if links.has_missed_some else parts

    def _part(self, name: str, batches: Iterator[Batch], damage: list[str]) -> Part:
        streams = Streams(self._plan)
        blocks, lasting = defaultdict[Address, list[Block]](list), list[Delivery]()
        for address, items in self._placed(streams, batches):
            if isinstance(address, BodyPlan | Link | EstimatePlan):
                blocks[address] += self._spool.park(address, items)
            else:
                lasting.append((address, items))
        return Part(name, streams, self._spool, dict(blocks), lasting, (None, None), damage, {})

    def _placed(self, streams: Streams, batches: Iterator[Batch]) -> Iterator[Delivery]:
        for batch in batches:
            yield from streams.add_batch(batch)
            self._message_count += len(batch.turns)
            self._progress(f"Reading, {self._message_count:,} messages", None)
        yield from streams.add([], final=True)

    def _topics(self, bag: Bag, links: NeededLinks) -> set[str]:
        """Depth images are too large to park, and are read in a pass of their own."""
        plan, unused = self._plan, {Kind.CAMERA_INFO} if self._plan.seeks_cameras else set()
        return {
            topic
            for topic, channel in bag.channels.items()
            if (links.reads_tf or topic not in links.topics)
            and carries(
                channel.type,
                (plan.uses[topic].kinds if topic in plan.uses else unused) - {Kind.DEPTH},
            )
        }

    def _simulated_clocks(self, parts: list[Part]) -> dict[Path, BagClock]:
        """Record times are no stand-in for stamps if the other stamps are simulated time."""
        if not any(part.streams.timeline.has_unstamped for part in parts):
            return {}
        delays = [each.delay for part in parts for each in part.streams.bodies.values()]
        delays += [each.delay for part in parts for each in part.streams.estimates.values()]
        if not any(abs(delay or 0) > DAY for delay in delays):
            return {}
        return {bag.path: BagClock(bag) for bag in self._bags if has_clock(bag)}

    def _parked(self) -> Iterator[tuple[int, Delivery]]:
        blocks = [(b, part) for part in self._parts for own in part.blocks.values() for b in own]
        blocks.sort(key=lambda each: each[0].first)
        for done, (block, part) in enumerate(blocks):
            if not done % _REPLAY_PROGRESS_PERIOD:
                self._progress("Scoring", done / len(blocks))
            address, items = block.address, part.items(block)
            if isinstance(address, EstimatePlan) and address.truth not in part.blocks:
                items = self._with_truth_delay(address, items)
            yield block.first, (address, items)

    def _with_truth_delay(self, source: EstimatePlan, estimates: list[Estimate]) -> list[Estimate]:
        """Where the ground truth is in another bag."""
        parts = self._holding(source.truth)
        delay = parts[-1].streams.bodies[source.truth].delay if parts else None
        return estimates if delay is None else [e.behind(delay) for e in estimates]

    def _depth_images(self, bag: Bag) -> Iterator[tuple[int, Delivery]]:
        """Each is handed over just before the frames of its time are judged."""
        if not (topics := {each.topic for each in self._plan.depths} & bag.channels.keys()):
            return
        streams, shift = Streams(self._plan), self.lookahead - SECOND // 2
        batches: Iterable[list[Arrived]] = ([each] for each in bag.messages(topics))
        for batch in chain(batches, [[]]):
            for address, images in streams.add(batch, final=not batch):
                yield from ((image[0] + shift, (address, [image])) for image in images)


def _batches(path: Path, rows: Iterable[Poses | PoseTable]) -> Iterator[Batch]:
    singles: list[Arrived] = []
    for each in rows:
        if isinstance(each, PoseTable):
            yield Batch(singles, [(path, each)], [0] * len(singles) + [1] * len(each))
            singles = []
            continue
        singles.append((path, each, None))
        if len(singles) == _MESSAGES_AT_ONCE:
            yield Batch.of(singles)
            singles = []
    yield Batch.of(singles)


def _origins(part: Part) -> list[int]:
    origins, elapsed = [], 0
    for segment in part.streams.timeline.segments:
        recorded = within_a_day(part.span[0], segment.first_arrival)
        origins.append(segment.first - max(elapsed, recorded))
        elapsed = (segment.last or 0) - origins[-1]
    return origins


def _has_both_sides(part: Part) -> bool:
    has_estimates = any(isinstance(address, EstimatePlan) for address in part.blocks)
    return has_estimates and part.streams.timeline.leader.rank is Rank.TRUTH
