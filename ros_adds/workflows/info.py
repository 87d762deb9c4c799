"""Finds the pose sources in a bag or trajectory file."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ros_adds import limits
from ros_adds.formats.bags.bag import Bag, is_bag
from ros_adds.formats.messages.readers import carries
from ros_adds.formats.trajectories.sources import read_trajectory
from ros_adds.geometry.pose import Pose
from ros_adds.streams.messages import Poses, Source
from ros_adds.timing import SECOND

_TRUTH_WORDS = re.compile(r"truth|mocap|vicon|vrpn|optitrack|motive|rigid|qualisys|\bgt\b", re.I)
_ESTIMATE_WORDS = re.compile(r"estim|detect|predict|dope|output", re.I)


@dataclass
class Stream:
    type_name: str
    first: int  # its earliest and latest stamp, in nanoseconds
    last: int
    first_pose: Pose
    moves: bool = False
    count: int = 0
    frames: dict[str, None] = field(default_factory=dict)

    @property
    def rate(self) -> float:
        return (self.count - 1) * SECOND / (self.last - self.first) if self.last > self.first else 0


class Survey:
    def __init__(
        self, path: Path, columns: Sequence[str] | None = None, unit: float | None = None
    ) -> None:
        self._unit = unit
        self.streams: dict[Source, Stream] = {}
        self.other_topics: dict[str, str] = {}
        self.has_stamps = True
        self.damage: list[str] = []
        self.is_bag = is_bag(path)
        if not self.is_bag:
            for row in read_trajectory(path, self.damage, columns):
                self.has_stamps = row.index is None
                self._note(str(path), "trajectory file", row)
            return
        with Bag(path) as bag:
            types = {topic: channel.type_name for topic, channel in bag.channels.items()}
            for topic, message, _ in bag.messages(
                {t for t in types if carries(bag.channels[t].type)}
            ):
                assert isinstance(message, Poses)
                self._note(topic, types[topic], message)
            self.damage += bag.damage.values()
        found = {str(source.origin) for source in self.streams}
        self.other_topics = {topic: types[topic] for topic in sorted(types.keys() - found)}
        self.streams = dict(sorted(self.streams.items(), key=lambda item: str(item[0])))

    def likely_pair(self) -> tuple[str, str]:
        """A guess at the estimate and the ground truth, which is faster or named like one."""
        ranked = sorted(
            self.streams,
            key=lambda s: (
                bool(_TRUTH_WORDS.search(str(s))),
                not _ESTIMATE_WORDS.search(str(s)),
                s.origin != "/tf_static",
                self.streams[s].moves,
                self.streams[s].count,
            ),
        )
        truth = ranked.pop()
        alike = [
            s for s in ranked if s.name and (s.name == truth.name or s.name in str(truth.origin))
        ]
        others = [s for s in ranked if s.origin not in ("/tf", "/tf_static", truth.origin)]
        estimates = alike or others or ranked[::-1]
        return str(estimates[0]) if estimates else "ESTIMATE", str(truth)

    def _note(self, topic: str, type_name: str, message: Poses) -> None:
        detections = (message.in_unit(self._unit) if self._unit else message).detections
        for index, detection in enumerate(detections):
            name, stamp = detection.name, detection.stamp
            if type_name.endswith("/TransformStamped") and topic not in ("/tf", "/tf_static"):
                name = ""
            elif not name and (index or (message.are_transforms and len(detections) > 1)):
                name = str(index)
            source = Source(topic, name or None)
            if source not in self.streams and len(self.streams) >= limits.TREE_FRAMES:
                continue
            stream = self.streams.setdefault(
                source, Stream(type_name, stamp, stamp, detection.pose)
            )
            stream.first, stream.last = min(stream.first, stamp), max(stream.last, stamp)
            stream.count += 1
            stream.moves |= math.dist(detection.pose[:3], stream.first_pose[:3]) > 0.01
            if len(stream.frames) < 5:
                stream.frames[detection.frame] = None
