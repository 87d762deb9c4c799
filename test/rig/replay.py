"""Scores the events of `rig.feed` from a bag, as `eval` does but without a result folder."""

import struct
from pathlib import Path
from tempfile import TemporaryDirectory

from rig import messages as m
from rig.bags import write_mcap
from rig.feed import Feed, in_order
from rig.geometry import SECOND, blob
from ros_adds.metrics.model import PointModel
from ros_adds.settings.config import Config
from ros_adds.streams.messages import CameraInfo
from ros_adds.workflows.replay.judging import Judging
from ros_adds.workflows.replay.parts import open_bags, plan_recording
from ros_adds.workflows.replay.recording import Recording


def as_sent(event):
    """The message that a publisher would have sent for an event."""
    arrival, topic, message = event
    topic = "/" + topic.lstrip("/")
    if isinstance(message, CameraInfo):
        return m.Sent(arrival, topic, *m.camera_info(message.stamp, message.frame))
    found = message.detections
    if message.are_transforms:
        return m.Sent(
            arrival, topic, *m.tf(*(m.link(d.stamp, d.frame, d.name, d.pose) for d in found))
        )
    if topic == "/found":
        listed = [(each.name, each.score, each.pose) for each in found]
        return m.Sent(
            arrival, topic, *m.detections(message.stamp, listed, *[d.frame for d in found[:1]])
        )
    (one,) = found  # packed here, since rosbags would take most of a test's time
    frame = one.frame.encode() + b"\0"
    head = struct.pack("<iII", *divmod(one.stamp, SECOND), len(frame)) + frame
    data = b"\0\1\0\0" + head + bytes(-len(head) % 8) + struct.pack("<7d", *one.pose)
    return m.Sent(arrival, topic, "geometry_msgs/msg/PoseStamped", data)


class Replay(Feed):
    """Answers as a `Feed` does, once it has finished."""

    def __init__(self, model=None, **settings):
        self._config = Config({"model": "object", **settings})
        self._models = dict.fromkeys(self._config.objects, model or PointModel(blob()))
        self.rows, self._events = [], []

    def play(self, *streams, wake_period=None):
        self._events += in_order(*streams)
        return self

    def finish(self):
        with TemporaryDirectory() as folder:
            bag = write_mcap(Path(folder, "a.mcap"), map(as_sent, self._events))
            return self.read([bag])

    def read(self, bags):
        with open_bags(bags) as opened:
            plan = plan_recording(self._config, opened)
            with Recording(opened, plan, lambda *_: None) as recording:
                judging = Judging(recording, plan, self._models)
                self.rows = [row for rows in judging.rows() for row in rows]
        self.evaluator, self.stream_status = judging.evaluator, recording.status
        return self


def judge_files(model, estimate, truth):
    return Replay(model, estimate=str(estimate), ground_truth=str(truth)).read([]).overall
