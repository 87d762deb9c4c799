"""What the node's topics and an exported file have in common."""

import re
from collections.abc import Iterable

from ros_adds.errors import InputError
from ros_adds.timing import SECOND

MARKER_PERIOD = SECOND // 15  # nanoseconds


def topic_prefixes(names: Iterable[str]) -> dict[str, str]:
    """Each object's place under the node, with its name made valid in a topic."""
    owners: dict[str, str] = {}
    for name in names:
        valid = re.sub(r"[^A-Za-z0-9]+", "_", name)[:100]
        valid = valid if valid[0].isalpha() else f"obj_{valid.lstrip('_')}"
        if owners.setdefault(valid, name) != name:
            raise InputError(
                f"The objects '{owners[valid]}' and '{name}' would both publish under ~/{valid}. "
                "Rename one."
            )
    return {name: f"~/{valid}" for valid, name in owners.items()}


def time_fields(stamp: int) -> dict[str, int]:
    """Of a builtin_interfaces/Time, which cannot hold a wild stamp."""
    seconds, nanoseconds = divmod(stamp, SECOND)
    return {"sec": min(max(seconds, -(2**31)), 2**31 - 1), "nanosec": nanoseconds}


def estimate_colour(share_of_threshold: float) -> tuple[float, float, float]:
    """From green to yellow, and red once it is wrong."""
    return (share_of_threshold, 0.8, 0.0) if share_of_threshold < 1 else (1.0, 0.0, 0.0)
