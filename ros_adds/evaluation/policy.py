"""The ways in which judging a recording differs from judging live streams."""

import math
from dataclasses import dataclass

from ros_adds.settings.config import Config
from ros_adds.timing import SECOND, nanoseconds


@dataclass(frozen=True)
class Policy:
    is_recording: bool  # then notices speak of the whole run, and not of the present
    lookahead: int  # nanoseconds of the streams that are read past a frame before it is judged
    exact_values: float  # in a column of errors; past this many, quantiles come from a histogram

    @classmethod
    def live(cls) -> "Policy":
        """Each frame is judged as soon as it can be, and memory stays flat."""
        return cls(is_recording=False, lookahead=0, exact_values=5000)

    @classmethod
    def recording(cls, config: Config) -> "Policy":
        """Each frame is judged once all that bears on it has been read, so in stamp order."""
        longest = max(settings.max_latency for settings in config.objects.values())
        return cls(True, lookahead=nanoseconds(longest) + SECOND, exact_values=math.inf)
