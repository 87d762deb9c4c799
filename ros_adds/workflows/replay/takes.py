"""Where each bag and each segment begins and ends, for one source."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from ros_adds.evaluation.missed.schedule import Span
from ros_adds.streams.plan import BodyPlan, EstimatePlan
from ros_adds.timing import SECOND, segment_of
from ros_adds.workflows.replay.parts import Part
from ros_adds.workflows.replay.spool import Block

DAY = 86_400 * SECOND
_SEAMLESS = SECOND // 4  # bags that are no further apart were split from one recording


def takes_of(
    parts: Sequence[Part], source: EstimatePlan, truths: Sequence[BodyPlan]
) -> list[tuple[Span, Span | None]]:
    """Each whole take, and the part of it that has ground truth."""
    tracked = [span for p in parts for own in truths for span in _spans(p.blocks.get(own, ()))]
    takes: list[Span] = []
    for span in sorted([*tracked, *(span for part in parts for span in _heard(part, source))]):
        if takes and span.start - takes[-1].end <= _SEAMLESS:
            span = _hull([takes.pop(), span])
        takes.append(span)
    inside = ([s for s in tracked if take.start <= s.start <= take.end] for take in takes)
    return [(take, _hull(own) if own else None) for take, own in zip(takes, inside, strict=True)]


def within_a_day(earlier: int | None, later: int | None) -> int:
    """The time between two record times; 0 if they are on different clocks."""
    if earlier is None or later is None or not 0 <= later - earlier < DAY:
        return 0
    return later - earlier


def _heard(part: Part, source: EstimatePlan) -> list[Span]:
    """From the first estimate to the last, and as far as the bag's record times go on."""
    estimates = (each for block in part.blocks.get(source, ()) for each in part.items(block))
    sound = sorted((each.time, each.arrival) for each in estimates if not each.is_wild)
    by_segment = groupby((time for time, _ in sound), segment_of)
    spans = [Span(times[0], times[-1]) for _, own in by_segment for times in [list(own)]]
    if spans:
        before = within_a_day(part.span[0], sound[0][1])
        spans[0] = spans[0]._replace(start=spans[0].start - before)
        after = within_a_day(sound[-1][1], part.span[1])
        spans[-1] = spans[-1]._replace(end=spans[-1].end + after)
    return spans


def _spans(blocks: Iterable[Block]) -> Iterator[Span]:
    """One for each segment."""
    spans = sorted(Span(*sorted((block.first, block.last))) for block in blocks)
    return (_hull(list(own)) for _, own in groupby(spans, lambda span: segment_of(span.start)))


def _hull(spans: Sequence[Span]) -> Span:
    return Span(min(each.start for each in spans), max(each.end for each in spans))
