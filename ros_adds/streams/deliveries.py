"""What the streams hand over, and under which address."""

from typing import Any, NamedTuple

from ros_adds.streams.plan import BodyPlan, DepthPlan, EstimatePlan, LabelPlan, TreePlan


class Link(NamedTuple):
    tree: TreePlan
    child: str


class Static(NamedTuple):
    owner: TreePlan | BodyPlan
    child: str


class Calibration(NamedTuple):
    topic: str


class Revoked(NamedTuple):
    """Its items are the times from and to which the body's samples do not count after all."""

    body: BodyPlan


Address = BodyPlan | EstimatePlan | DepthPlan | LabelPlan | Link | Static | Calibration | Revoked
Delivery = tuple[Address, Any]  # `Samples`, or else a list of tuples that each begin with a time
