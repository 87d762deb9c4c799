"""The page's axis of time, on which bags stand side by side, each counted from its own start."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from ros_adds.formats.results.reading import Run
from ros_adds.geometry.matrices import Floats
from ros_adds.timing import SECOND

_PAUSE = 1.0  # seconds without a frame, over which a bag does not just continue the one before
_BETWEEN = 0.015  # of the axis, between two panels


class Take(NamedTuple):
    """Bags that overlap or continue one another. Times are those of `Frames.seconds`."""

    bags: list[str]
    origin: float
    first: float
    last: float


class Panel(NamedTuple):
    title: str
    low: float  # seconds into its bag
    high: float
    shift: float  # from those to the place on the axis


class TimeAxis:
    """Runs share it: their first takes lie in its first panel, and so on."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self._takes = {run: _takes(run) for run in runs if run.is_timed}
        count = max(map(len, self._takes.values()), default=0)
        spans = []
        for k in range(count):
            own = [takes[k] for takes in self._takes.values() if k < len(takes)]
            low, high = min(t.first - t.origin for t in own), max(t.last - t.origin for t in own)
            title = " / ".join(dict.fromkeys(" + ".join(t.bags) or "no bag" for t in own))
            spans.append((title, low, max(high, low + 0.5)))
        between = sum(high - low for _, low, high in spans) * min(_BETWEEN, 0.2 / (count or 1))
        self.panels: list[Panel] = []
        start = place = spans[0][1] if spans else 0.0
        for title, low, high in spans:
            self.panels.append(Panel(title, low, high, place - low))
            place += high - low + between
        end = place - between if spans else 1.0
        self.range = (start - (end - start) / 200, end + (end - start) / 200)

    @property
    def title(self) -> str:
        return "time in each bag (s)" if len(self.panels) > 1 else "time (s)"

    def take_of(self, run: Run, seconds: Floats) -> NDArray[np.intp]:
        return np.searchsorted([take.first for take in self._takes[run][1:]], seconds, "right")

    def places(self, run: Run, seconds: Floats) -> Floats:
        shifts = [p.shift - t.origin for p, t in zip(self.panels, self._takes[run], strict=False)]
        return np.asarray(seconds + np.array(shifts)[self.take_of(run, seconds)])

    def moment(self, run: Run, name: str, stamp: int, segment: int) -> str:
        """When a frame was, in words."""
        if not run.is_timed:
            return f"in scene {segment}, image {stamp}"
        seconds = run.frames[name].seconds_at(stamp, segment)
        take = self._takes[run][self.take_of(run, np.array([seconds]))[0]]
        of_bag = f" of {' + '.join(take.bags)}" if len(self._takes[run]) > 1 else ""
        return f"at {seconds - take.origin:.1f} s{of_bag}"

    def ticks(self, most: int) -> dict[float, str]:
        """By their place. All panels have the same step."""
        most = max(most, min(3 * len(self.panels), 12))  # so that each has more than its 0
        steps = MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(0, self.range[1] - self.range[0])
        step, ticks = steps[1] - steps[0], {}
        for panel in self.panels[:: len(self.panels) // (2 * most) + 1]:
            # One at the very end would run into the next panel's first.
            high = panel.high - (0 if panel is self.panels[-1] else step / 3)
            for k in range(int(np.ceil(panel.low / step - 0.1)), int(np.floor(high / step)) + 1):
                ticks[k * step + panel.shift] = f"{k * step:.10g}"
        return {x: text for x, text in ticks.items() if self.range[0] <= x <= self.range[1]}

    def breaks(self) -> list[float]:
        """Midway between the panels."""
        pairs = zip(self.panels, self.panels[1:], strict=False)
        return [(a.high + a.shift + b.low + b.shift) / 2 for a, b in pairs]


def _takes(run: Run) -> list[Take]:
    seconds = np.concatenate([[], *(frames.seconds for frames in run.frames.values())])
    seconds = (
        np.unique(seconds[np.isfinite(seconds)]) if np.isfinite(seconds).any() else np.zeros(1)
    )
    origins = run.summary.get("origins_ns") or [0]
    starts = sorted(
        ((bag["origins_ns"][0] - origins[0]) / SECOND, PurePath(bag["path"]).name)
        for bag in run.summary.get("bags", [])
        if bag["origins_ns"]
    )
    pauses = np.flatnonzero(np.diff(seconds) > _PAUSE)
    # A frame may be stamped a little before its bag began.
    cuts = [
        k + 1
        for k in pauses.tolist()
        if any(seconds[k] < start <= seconds[k + 1] + _PAUSE for start, _ in starts)
    ]
    takes, before = [], -np.inf
    for own in np.split(seconds, cuts):
        inside = [each for each in starts if before < each[0] <= own[-1]]
        # A bag that ended before these frames, and gave none, does not set their clock.
        begun = [start for start, _ in inside if start <= own[0] + _PAUSE]
        inside = [each for each in inside if not begun or each[0] >= begun[-1] - _PAUSE]
        origin = inside[0][0] if inside else 0.0
        takes.append(Take([name for _, name in inside], origin, own[0], own[-1]))
        before = own[-1]
    return takes
