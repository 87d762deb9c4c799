"""The longest losses of a run, and the camera's pictures that a page shows."""

from collections.abc import Sequence
from typing import NamedTuple

from ros_adds.evaluation.totals import Episode
from ros_adds.formats.results.reading import Run
from ros_adds.formats.results.schema import Shown
from ros_adds.report.overlay import MOST_PICTURES
from ros_adds.report.plots import Trace
from ros_adds.report.wording import play_command


class Listed(NamedTuple):
    episode: Episode
    command: str | None
    picture: Shown | None


class Gallery:
    """Shares the page's pictures among the losses first, and then among the objects."""

    def __init__(self, runs: Sequence[Run], traces: Sequence[Trace]) -> None:
        self.episodes = {run: _listed(run, MOST_PICTURES // 2 // len(runs)) for run in runs}
        used = sum(bool(each.picture) for own in self.episodes.values() for each in own)
        room = max((MOST_PICTURES - used) // max(len(traces), 1), 1)
        self.others = {
            trace: [p for p in _pictures(trace.run, trace.name) if "loss_stamp_ns" not in p][:room]
            for trace in traces
        }
        self.count = used + sum(map(len, self.others.values()))


def _pictures(run: Run, name: str) -> list[Shown]:
    return run.drawings[name].get("pictures", []) if name in run.drawings else []


def _listed(run: Run, pictured: int) -> list[Listed]:
    listed = []
    for k, episode in enumerate(run.summary["overall"]["episodes"]):
        own = (
            each
            for each in _pictures(run, episode["object"])
            if (each.get("loss_stamp_ns"), each["segment"])
            == (episode["stamp_ns"], episode["segment"])
        )
        listed.append(
            Listed(episode, play_command(episode), next(own, None) if k < pictured else None)
        )
    return listed
