"""From a result folder to an MCAP file with the node's topics, to open beside the bag."""

import heapq
import math
from collections.abc import Iterable, Iterator
from operator import itemgetter
from pathlib import Path

from ros_adds.errors import InputError
from ros_adds.evaluation.findings.history import ESTIMATE, TRUTH
from ros_adds.evaluation.rows import JUDGED, Status
from ros_adds.formats.bags.writing import Outgoing, write_mcap
from ros_adds.formats.messages.writing import built
from ros_adds.formats.results.reading import Run
from ros_adds.formats.settings_files import NODE_NAME
from ros_adds.formats.topics import (
    ERROR,
    ESTIMATED_POSE,
    MARKER_PERIOD,
    ROLLING,
    TRUE_POSE,
    ScoredFrame,
    Subject,
    Topic,
    marker_topic,
    number_topics,
    topic_prefixes,
)
from ros_adds.live.window import Rolling, RollingWindow
from ros_adds.metrics.table import METRICS
from ros_adds.timing import SECOND

_MARKER_POINTS = 300  # fewer than the node's, to keep the file small


def export(folder: Path, out: Path) -> int:
    """Gives the number of messages."""
    run = Run(folder.name, folder)
    if not run.is_timed:
        raise InputError(
            f"{folder} holds the results of `bop`, which have no times. Give those of `eval`."
        )
    names = list(run.frames)
    places = topic_prefixes(names) if run.summary["config"].get("objects") else {names[0]: "~"}
    streams = [_messages(run, name, places[name].replace("~", f"/{NODE_NAME}")) for name in names]
    return write_mcap(out, heapq.merge(*streams, key=itemgetter(0)))


def _messages(run: Run, name: str, place: str) -> Iterator[Outgoing]:
    """Each frame comes when its estimate did, and a missed one after the latest latency."""
    frames, settings, figures = run.frames[name], run.settings(name), run.summary["objects"][name]
    metric = figures["metric"]
    deciding, threshold = METRICS[metric].column, figures["thresholds"][metric]
    window = RollingWindow(threshold, settings["window"], settings["window_frames"])
    topics = [*number_topics(figures["thresholds"]), ERROR]
    has_poses = frames.frame_ids is not None
    if has_poses:
        topics += [TRUE_POSE, ESTIMATED_POSE]
    points = run.drawings[name]["points"][:_MARKER_POINTS] if name in run.drawings else []
    markers = marker_topic(name, metric, figures["diameter_m"], points, built)
    scored, offset = frames.having(Status.SCORED), run.clock_offset(name)
    latency, time, marked = 0.0, 0, -MARKER_PERIOD
    for k in frames.having(*JUDGED).nonzero()[0].tolist():
        row = {column: float(values[k]) for column, values in frames.columns.items()}
        stamp = int(frames.stamps[k])
        latency = latency if math.isnan(row["latency_s"]) else row["latency_s"]
        time = max(offset.to_truth(stamp) + round(latency * SECOND), time)
        error, adds = (row[c] if math.isfinite(row[c]) else math.inf for c in (deciding, "adds_m"))
        window.add(int(row["segment"]), stamp, error, adds)
        yield from _outgoing(time, place, ROLLING, Rolling(window.recall, window.auc))
        if not scored[k]:
            continue
        truth, estimate = ([row[c] for c in side] for side in (TRUTH, ESTIMATE))
        frame_id = frames.frame_ids[k] if frames.frame_ids else ""
        frame = ScoredFrame(stamp, frame_id, truth, estimate, row, threshold)
        yield from _outgoing(time, place, topics, frame)
        if has_poses and points and time - marked >= MARKER_PERIOD:
            marked = time
            yield from _outgoing(time, place, [markers], frame)


def _outgoing(
    time: int, place: str, topics: Iterable[Topic[Subject]], subject: Subject
) -> Iterator[Outgoing]:
    for topic in topics:
        fields = topic.fields(subject)
        if fields and math.isfinite(fields.get("data", 0)):  # an empty cell is read as NaN
            yield time, f"{place}/{topic.name}", topic.type_name, fields
