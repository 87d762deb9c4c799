"""Draws a few frames of a recording on the camera's pictures. Only those are decoded."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ros_adds.errors import InputError
from ros_adds.evaluation.losses import Losses
from ros_adds.evaluation.notices import Level, Notice
from ros_adds.evaluation.rows import Row, Status
from ros_adds.formats.bags.bag import Bag
from ros_adds.formats.bags.storage import absolute
from ros_adds.formats.messages.pictures import decoded, is_rectified, picture_topic
from ros_adds.formats.messages.readers import carries, reader_for
from ros_adds.formats.results.schema import Shown
from ros_adds.report.overlay import Sighting, for_page
from ros_adds.settings.schema import AUTO
from ros_adds.streams.camera import FURTHEST_PICTURE
from ros_adds.streams.messages import Kind, Picture
from ros_adds.timing import segment_of

_ROWS_KEPT = 500


class Wanted(NamedTuple):
    title: str
    sighting: Sighting
    image: str | None  # the setting
    camera_info: str
    loss: int | None = None  # the stamp at which the loss that it shows began

    def entry(self, jpeg: str) -> Shown:
        """As it stands in drawing.json."""
        row = self.sighting.row
        return {
            "title": self.title,
            "stamp_ns": row.frame.stamp,
            "segment": row.frame.segment,
            **row.errors,
            **({} if self.loss is None else {"loss_stamp_ns": self.loss}),
            "jpeg": jpeg,
        }


class LostRows:
    """Keeps a wrong estimate from each of an object's longest losses, in a run of any length."""

    def __init__(self, losses: Losses) -> None:
        self._losses, self._rows = losses, list[Row]()

    def add(self, row: Row) -> None:
        if row.frame.status == Status.SCORED and not row.correct:
            if len(self._rows) >= _ROWS_KEPT:
                self._rows = list(self.by_loss().values())
            self._rows.append(row._replace(frame=row.frame._replace(depth=None)))

    def by_loss(self) -> dict[tuple[int, int], Row]:
        """The worst of those kept, by the segment and the stamp at which their loss began."""
        found = {}
        for duration, time, stamp in self._losses.tally().longest:
            if own := [row for row in self._rows if time <= row.frame.time <= time + duration]:
                found[segment_of(time), stamp] = max(own, key=lambda row: row.errors["adds_m"])
        return found


def overlays(
    bags: Sequence[Bag], wanted: Sequence[Wanted], notices: list[Notice]
) -> Iterator[tuple[str, Shown]]:
    """Each picture with its object's name. What keeps one from being drawn goes to `notices`."""
    topics = {t for bag in bags for t, c in bag.channels.items() if carries(c.type, {Kind.PICTURE})}
    by_topic: dict[str, list[Wanted]] = {}
    for each in wanted:
        topic = picture_topic(each.camera_info, topics) if each.image == AUTO else each.image
        if topic:
            by_topic.setdefault(absolute(topic), []).append(each)
    for topic, own in by_topic.items():
        try:
            if topic not in topics:
                raise InputError("The recording has no pictures there. Check `image`.")
            for each, picture in _nearest(bags, topic, own):
                jpeg = for_page(decoded(picture), each.sighting, is_rectified=is_rectified(topic))
                yield each.sighting.row.frame.name, each.entry(jpeg)
        except InputError as error:
            notices.append(Notice("image", Level.NOTE, topic, f"{topic}: {error}"))


def _nearest(
    bags: Sequence[Bag], topic: str, wanted: list[Wanted]
) -> Iterator[tuple[Wanted, Picture]]:
    stamps = [each.sighting.row.frame.stamp for each in wanted]
    best: dict[int, Picture] = {}
    for bag in (each for each in bags if topic in each.channels):
        for _, picture, _ in bag.messages(
            {topic}, lambda c: reader_for(c.type, as_picture=True).read
        ):
            assert isinstance(picture, Picture)
            for stamp in stamps:
                so_far = abs(best[stamp].stamp - stamp) if stamp in best else FURTHEST_PICTURE
                if abs(picture.stamp - stamp) < so_far:
                    best[stamp] = picture
    return (
        (each, best[stamp]) for each, stamp in zip(wanted, stamps, strict=True) if stamp in best
    )
