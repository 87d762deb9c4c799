"""Where a stream hands over what it has placed in time.

Live, that goes straight on. A recording parks it, and hands it over later in the order of time.
"""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

from ros_adds.streams.messages import Source

Sink = TypeVar("Sink", bound=Callable[..., Any])  # its first argument is a time


class Route(Protocol):
    def __call__(self, sink: Sink, source: Source | None) -> Sink:
        """What to call in place of `sink`. A link of TF has no `source`."""


def direct(sink: Sink, source: Source | None) -> Sink:
    return sink
