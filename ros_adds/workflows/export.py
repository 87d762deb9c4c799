"""From a result folder to an MCAP file with the node's topics, to open beside the bag."""

import heapq
import math
from collections.abc import Iterator
from itertools import compress, product, repeat
from operator import itemgetter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ros_adds.errors import InputError
from ros_adds.evaluation.findings.history import ESTIMATE, TRUTH
from ros_adds.evaluation.rows import JUDGED, Status
from ros_adds.formats.bags.writing import Outgoing, write_mcap
from ros_adds.formats.messages.writing import serialised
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
from ros_adds.geometry.matrices import Floats
from ros_adds.live.window import Rolling, RollingWindow, pooled
from ros_adds.metrics.table import METRICS
from ros_adds.timing import SECOND

_MARKER_POINTS = 300  # fewer than the node's, to keep the file small
_FRAMES_AT_ONCE = 4000

Rows = NDArray[np.intp]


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
    frames, figures = run.frames[name], run.summary["objects"][name]
    judged = np.flatnonzero(frames.having(*JUDGED))
    times, (recalls, aucs) = _times(run, name, judged), _rolling(run, name, judged)
    topics = [*number_topics(figures["thresholds"]), ERROR]
    topics += [] if frames.frame_ids is None else [TRUE_POSE, ESTIMATED_POSE]
    is_scored = frames.having(Status.SCORED)[judged]
    sent = [(topics, is_scored)]
    if frames.frame_ids is not None and name in run.drawings:
        points = run.drawings[name]["points"][:_MARKER_POINTS]
        markers = marker_topic(
            name, figures["metric"], figures["diameter_m"], points, lambda _, x: x
        )
        sent.append(([markers], _thinned(times, is_scored)))
    for start in range(0, len(judged), _FRAMES_AT_ONCE):
        rows = np.arange(start, min(start + _FRAMES_AT_ONCE, len(judged)))
        window = Rolling._make([recalls[rows], aucs[rows]])
        found = [each for topic in ROLLING for each in _outgoing(rows, place, topic, window)]
        frame_ids = np.array(
            [frames.frame_ids[k] if frames.frame_ids else "" for k in judged[rows]], object
        )
        for frame_id, (group, is_sent) in product(dict.fromkeys(frame_ids), sent):
            own = rows[is_sent[rows] & (frame_ids == frame_id)]
            scored = _scored(run, name, judged[own], frame_id)
            found += [each for topic in group for each in _outgoing(own, place, topic, scored)]
        for row, topic_name, type_name, data in sorted(found, key=itemgetter(0)):
            yield times[row], topic_name, type_name, data


def _times(run: Run, name: str, rows: Rows) -> list[int]:
    """Each frame comes when its estimate did, and a missed one after the latest latency."""
    frames, offset, times, latency = run.frames[name], run.clock_offset(name), [0], 0.0
    for stamp, own in zip(
        frames.stamps[rows].tolist(), frames.columns["latency_s"][rows].tolist(), strict=True
    ):
        latency = latency if math.isnan(own) else own
        times.append(max(offset.to_truth(stamp) + round(latency * SECOND), times[-1]))
    return times[1:]


def _rolling(run: Run, name: str, rows: Rows) -> Floats:
    """Recall and AUC after each frame."""
    frames, settings, figures = run.frames[name], run.settings(name), run.summary["objects"][name]
    metric, found = figures["metric"], []
    window = RollingWindow(
        figures["thresholds"][metric], settings["window"], settings["window_frames"]
    )
    errors = (
        np.nan_to_num(frames.columns[c], nan=np.inf) for c in (METRICS[metric].column, "adds_m")
    )
    columns = (frames.columns["segment"].astype(int), frames.stamps, *errors)
    for frame in zip(*(each[rows].tolist() for each in columns), strict=True):
        window.add(*frame)
        found.append(pooled([window]))
    return np.reshape(found, (-1, 2)).T


def _thinned(times: list[int], is_scored: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The frames that get markers."""
    is_marked, marked = np.zeros(len(times), bool), -MARKER_PERIOD
    for row in np.flatnonzero(is_scored).tolist():
        if times[row] - marked >= MARKER_PERIOD:
            is_marked[row], marked = True, times[row]
    return is_marked


def _scored(run: Run, name: str, rows: Rows, frame_id: str) -> ScoredFrame:
    frames, figures = run.frames[name], run.summary["objects"][name]
    columns = {column: values[rows] for column, values in frames.columns.items()}
    truth, estimate = ([columns[column] for column in side] for side in (TRUTH, ESTIMATE))
    threshold = figures["thresholds"][figures["metric"]]
    return ScoredFrame(frames.stamps[rows], frame_id, truth, estimate, columns, threshold)


def _outgoing(
    rows: Rows, place: str, topic: Topic[Subject], subject: Subject
) -> Iterator[Outgoing]:
    """Each with its row in place of its time."""
    if not (len(rows) and (fields := topic.fields(subject))):
        return iter(())
    found = zip(
        rows.tolist(),
        repeat(f"{place}/{topic.name}"),
        repeat(topic.type_name),
        serialised(topic.type_name, fields, len(rows)),
    )
    return compress(found, np.isfinite(fields.get("data", 0) + 0 * rows))  # an empty cell is NaN
