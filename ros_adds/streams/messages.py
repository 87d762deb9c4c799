"""What the evaluator is fed: messages reduced to plain tuples, quick to make and to spool."""

from typing import Any, NamedTuple

from ros_adds.geometry.pose import Pose

# One pose in a message: name (may be empty), frame, stamp, pose, score.
Sighting = tuple[str, str, int, Pose, float]

# Kind, stamp, content.
Message = tuple[int, int, Any]

POSES = 0  # content: sightings; an object that is absent was looked for and not found
LINKS = 1  # content: sightings, each with its own stamp; absence says nothing
CAMERA = 2  # content: frame, width, height, the nine numbers of K
DEPTH = 3  # content: an HxW array, as integer millimetres or float metres
CLOCK = 4  # no content


class Source(NamedTuple):
    topic: str
    name: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Source":
        # A topic holds no colon, but a name such as tag36h11:0 may.
        topic, _, name = text.partition(":")
        return cls(topic.strip(), name.strip().lstrip("/") or None)

    def __str__(self) -> str:
        return f"{self.topic}:{self.name}" if self.name else self.topic
