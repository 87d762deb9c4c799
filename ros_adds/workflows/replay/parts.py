"""The inputs that a recording is made of: bags and trajectory files."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ros_adds.errors import InputError, listing, suggestion
from ros_adds.formats.bags.bag import Bag
from ros_adds.formats.bags.storage import absolute
from ros_adds.formats.messages.readers import carries, fault_of
from ros_adds.formats.sources import plan_for
from ros_adds.settings.config import Config
from ros_adds.streams.deliveries import Address, Delivery
from ros_adds.streams.inputs import Streams
from ros_adds.streams.messages import split_name
from ros_adds.streams.plan import EstimatePlan, Plan
from ros_adds.workflows.replay.spool import Block, Spool

_TF = ("/tf", "/tf_static")


class Part(NamedTuple):
    """One bag or file, and what its streams made of it."""

    name: str
    streams: Streams
    spool: Spool
    blocks: dict[Address, list[Block]]
    lasting: list[Delivery]  # what holds from a time on, such as a static transform
    span: tuple[int | None, int | None]  # the arrivals of its first and last message of any topic
    damage: list[str]
    copies: dict[Address, range]  # the times at which another input has the same estimates

    def items(self, block: Block) -> Any:
        """`Samples`, or a list of estimates."""
        items, source = self.spool.items(block), block.address
        if not isinstance(source, EstimatePlan):
            return items
        # Other classes' lists are known for what they are only after a few of them.
        are_separate, copies = (
            self.streams.estimates[source].has_separate_lists,
            self.copies.get(source, ()),
        )
        return [e for e in items if not (e.has_others and are_separate) and e.time not in copies]


@contextmanager
def open_bags(paths: Sequence[Path]) -> Iterator[list[Bag]]:
    with ExitStack() as opened:
        distinct = {path.resolve(): path for path in paths}.values()
        yield [opened.enter_context(Bag(path)) for path in distinct]


def plan_recording(config: Config, bags: Sequence[Bag]) -> Plan:
    """Where the bags have no /tf, that stands for the namespaced one that is meant.

    That is the only one, or else the one in whose namespace the estimates are.
    """
    types = {topic: each.type for bag in bags for topic, each in bag.channels.items()}
    trees = {topic for topic, each in types.items() if each.name.lower().endswith("/tfmessage")}
    spaces = {topic.rpartition("/")[0] for topic in trees if topic.endswith(_TF)}
    if len(spaces) > 1 and "" not in spaces:
        estimates = [absolute(split_name(each.estimate)[0]) for each in config.objects.values()]
        spaces = {space for space in spaces if all(t.startswith(f"{space}/") for t in estimates)}
    space = spaces.pop() if len(spaces) == 1 else ""

    def full_name(topic: str) -> str:
        return space + absolute(topic) if absolute(topic) in _TF else absolute(topic)

    plan = plan_for(config, full_name, lambda topic: full_name(topic) in types)
    for origin, (kinds, role, _) in plan.uses.items():
        if isinstance(origin, Path):
            if not origin.exists():
                raise InputError(f"The {role} file {origin} does not exist.")
        elif role and not bags:
            raise InputError(f"{role} is the topic {origin}: give a bag, or a trajectory file.")
        elif role and (origin not in types or not carries(types[origin], kinds)):
            if origin in plan.tf and not plan.tf_static.isdisjoint(types):
                continue
            if origin in types and (unknown := fault_of(types[origin])):
                raise InputError(f"{role} {origin}: {unknown}")
            fitting = {t: each.name for t, each in types.items() if carries(each, kinds)}
            fault = f"holds {types[origin].name}" if origin in types else "is not in the recording"
            raise InputError(
                f"{role} {origin} {fault}.{suggestion(origin, fitting)} Set "
                f"--{role.replace('_', '-')} to one of: "
                f"{listing(f'{t} ({name})' for t, name in fitting.items())}. "
                "`ros-adds info` lists the names inside them."
            )
    return plan
