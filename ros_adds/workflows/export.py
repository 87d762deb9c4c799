"""From a result folder to an MCAP file with the node's topics, to open beside the bag."""

import heapq
import math
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path

from ros_adds.errors import InputError
from ros_adds.evaluation.findings.history import ESTIMATE, TRUTH
from ros_adds.evaluation.rows import JUDGED, Status
from ros_adds.formats.bags.writing import Outgoing, write_mcap
from ros_adds.formats.messages.writing import built, header, pose_fields
from ros_adds.formats.results.reading import Run
from ros_adds.formats.settings_files import NODE_NAME
from ros_adds.formats.topics import MARKER_PERIOD, estimate_colour, topic_prefixes
from ros_adds.live.window import RollingWindow
from ros_adds.metrics.table import METRICS
from ros_adds.timing import SECOND, nanoseconds

_NUMBER, _POSE = "std_msgs/msg/Float64", "geometry_msgs/msg/PoseStamped"
_MARKER, _POINTS = "visualization_msgs/msg/Marker", 8  # and the number of that kind of marker
_MARKER_POINTS = 300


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
    deciding, threshold = (
        METRICS[figures["metric"]].column,
        figures["thresholds"][figures["metric"]],
    )
    window = RollingWindow(threshold, settings["window"], settings["window_frames"])
    errors = {metric: METRICS[metric].column for metric in figures["thresholds"]}
    drawn = run.drawings.get(name, {}).get("points", [])[:_MARKER_POINTS]
    points = [built("geometry_msgs/msg/Point", dict(zip("xyz", p, strict=True))) for p in drawn]
    scored, offset = frames.having(Status.SCORED), nanoseconds(settings["time_offset"])
    latency, time, marked = 0.0, 0, -MARKER_PERIOD
    for k in frames.having(*JUDGED).nonzero()[0].tolist():
        row = {column: float(values[k]) for column, values in frames.columns.items()}
        stamp = int(frames.stamps[k])
        latency = latency if math.isnan(row["latency_s"]) else row["latency_s"]
        time = max(stamp + offset + round(latency * SECOND), time)
        error, adds = (row[c] if math.isfinite(row[c]) else math.inf for c in (deciding, "adds_m"))
        window.add(int(row["segment"]), stamp, error, adds)
        numbers = {"recall": window.recall, "auc": window.auc}
        if scored[k]:
            numbers |= {metric: row[column] for metric, column in errors.items()}
            numbers["threshold"] = threshold
        for topic, value in numbers.items():
            if math.isfinite(value):
                yield time, f"{place}/{topic}", _NUMBER, {"data": value}
        if not scored[k]:
            continue
        head = header(stamp, frames.frame_ids[k] if frames.frame_ids else "")
        vector = {"x": adds, "y": row["translation_m"], "z": row["rotation_deg"]}
        yield (
            time,
            f"{place}/error",
            "geometry_msgs/msg/Vector3Stamped",
            {"header": head, "vector": vector},
        )
        if not frames.frame_ids:  # format 1 has no poses
            continue
        truth, estimate = (
            {"header": head, "pose": pose_fields([row[c] for c in side])}
            for side in (TRUTH, ESTIMATE)
        )
        yield time, f"{place}/truth", _POSE, truth
        yield time, f"{place}/estimate", _POSE, estimate
        if points and time - marked >= MARKER_PERIOD:
            marked, size = time, max(figures["diameter_m"] / 40, 0.001)
            common = {
                "type": _POINTS,
                "points": points,
                "scale": {"x": size, "y": size},
                "lifetime": {"sec": 1},
            }
            sides = {
                "ground_truth": (truth, (0.7, 0.7, 0.7)),
                "estimate": (estimate, estimate_colour(error / threshold)),
            }
            markers = [
                built(
                    _MARKER,
                    {
                        **common,
                        **own,
                        "ns": f"{name}/{side}",
                        "color": dict(zip("rgba", (*colour, 1.0), strict=True)),
                    },
                )
                for side, (own, colour) in sides.items()
            ]
            yield time, f"{place}/markers", f"{_MARKER}Array", {"markers": markers}
