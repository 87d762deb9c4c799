"""~/overlay: the camera's picture with each model's outline, while someone subscribes."""

from array import array
from collections import deque
from collections.abc import Iterator
from typing import Any

from sensor_msgs.msg import Image

from ros_adds.errors import InputError
from ros_adds.evaluation.evaluator import Evaluator
from ros_adds.evaluation.notices import Notice
from ros_adds.evaluation.rows import Row, Status
from ros_adds.formats.messages.readers import MessageType, carries
from ros_adds.ros.conversions import stamp_message
from ros_adds.ros.subscriptions import Inbox
from ros_adds.settings.schema import AUTO
from ros_adds.streams.camera import FURTHEST_PICTURE
from ros_adds.streams.messages import Kind, Picture

_KINDS = frozenset({Kind.PICTURE})
_PICTURES_KEPT, _BYTES_KEPT = 90, 200_000_000
_ROWS_KEPT = 1000


class Overlay:
    def __init__(self, node: Any, evaluator: Evaluator) -> None:
        self._node, self._evaluator = node, evaluator
        self._publisher = node.create_publisher(Image, "~/overlay", 1)
        self._is_watched = False
        self._inbox: Inbox | None = None
        self._rows: deque[Row] = deque(maxlen=_ROWS_KEPT)
        self._pictures: deque[Picture] = deque(maxlen=_PICTURES_KEPT)
        self._shown: Picture | None = None

    def add(self, row: Row) -> None:
        if self._is_watched and row.frame.status == Status.SCORED:
            self._rows.append(row)

    def notices(self) -> Iterator[Notice]:
        return self._inbox.notices() if self._inbox and self._is_watched else iter(())

    def update(self, *, look_around: bool) -> None:
        """Publish the newest picture that has an estimate."""
        if look_around:
            self._is_watched = self._publisher.get_subscription_count() > 0
            self._inbox = self._inbox or self._find_pictures()
            if self._inbox:
                self._inbox.wanted = self._is_watched
                self._inbox.refresh()
        if not (self._is_watched and self._inbox):
            self._pictures.clear()
            return
        self._pictures += filter(None, [each.read(each.data) for each in self._inbox.drain()])
        while sum(len(each.data) for each in self._pictures) > _BYTES_KEPT:
            self._pictures.popleft()
        for row in reversed(self._rows) if self._pictures else ():
            picture = min(self._pictures, key=lambda each: abs(each.stamp - row.frame.stamp))
            if abs(picture.stamp - row.frame.stamp) <= FURTHEST_PICTURE:
                if picture is not self._shown:
                    self._shown = picture
                    self._publish(picture, self._inbox)
                return

    def _find_pictures(self) -> Inbox | None:
        """Those of the first object that has any."""
        if not self._is_watched:
            return None
        from ros_adds.formats.messages.pictures import picture_topic

        graph = self._node.get_topic_names_and_types()
        topics = [t for t, types in graph if any(carries(MessageType(n), _KINDS) for n in types)]
        for aligner in self._evaluator.aligners.values():
            target = aligner.targets[0]
            if (image := target.settings.image) and image != AUTO:
                return Inbox(
                    self._node, self._evaluator.plan.full_name(image), _KINDS, "image", False
                )
            for camera_info in (
                target.camera.topics(aligner.frame_id or "") if image and target.camera else ()
            ):
                if topic := picture_topic(camera_info, topics):
                    return Inbox(self._node, topic, _KINDS, None, False)
        return None

    def _publish(self, picture: Picture, inbox: Inbox) -> None:
        from ros_adds.formats.messages.pictures import decoded, is_rectified
        from ros_adds.report.overlay import Sighting, draw

        near = sorted(self._rows, key=lambda row: -abs(row.frame.stamp - picture.stamp))
        rows = {
            row.frame.name: row
            for row in near
            if abs(row.frame.stamp - picture.stamp) <= FURTHEST_PICTURE
        }
        sightings = []
        for name, row in rows.items():
            target = self._evaluator.targets[name]
            camera, frame_id = target.camera, row.frame.sight.frame_id
            if camera and (view := camera.view(row.frame.time, frame_id)):
                place = camera.topics(frame_id)[0].rpartition("/")[0] + "/"
                if target.settings.image != AUTO or inbox.topic.startswith(place):
                    sightings.append(Sighting(row, target.model, view))
        try:
            drawn = draw(decoded(picture), sightings, is_rectified=is_rectified(inbox.topic))
        except InputError as error:
            inbox.complain("image", str(error))
            return
        message = Image(
            height=drawn.height, width=drawn.width, encoding="rgb8", step=3 * drawn.width
        )
        message.header.stamp, message.header.frame_id = (
            stamp_message(picture.stamp),
            sightings[0].view.frame if sightings else "",
        )
        message.data = array("B", drawn.tobytes())
        self._publisher.publish(message)
