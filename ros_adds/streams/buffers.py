"""Keeps what the streams have placed, for as long as a frame may need it."""

from collections.abc import Iterable

from ros_adds.streams.camera import Calibrations, Camera
from ros_adds.streams.deliveries import Calibration, Delivery, Link, Revoked, Static
from ros_adds.streams.depths import DepthImages
from ros_adds.streams.labels import Labels
from ros_adds.streams.lookup import Body, TruthLookup
from ros_adds.streams.messages import FixedPose
from ros_adds.streams.plan import BodyPlan, DepthPlan, LabelPlan, ObjectPlan, Plan, TreePlan
from ros_adds.streams.pose_buffer import PoseBuffer
from ros_adds.streams.tf_tree import TfTree
from ros_adds.timing import SECOND, nanoseconds


class Buffers:
    def __init__(self, plan: Plan, reach: int) -> None:
        """`reach` is the nanoseconds that are kept beyond what the settings need."""
        needed = max(
            own.settings.max_latency + own.settings.miss_after for own in plan.objects.values()
        )
        keep = nanoseconds(needed) + reach + SECOND
        self.bodies = {
            body: Body(
                PoseBuffer(body.tree.max_gap, keep, is_link=body.is_link),
                body.source.pose if isinstance(body.source, FixedPose) else None,
            )
            for body in plan.bodies
        }
        self.trees = {tree: TfTree(tree.max_gap, keep) for tree in plan.trees}
        self.calibrations = Calibrations()
        self._depths = {each: DepthImages() for each in plan.depths}
        self.labels = {each: Labels(each.table) for each in plan.labels}
        self._pruned = 0

    def truth(self, own: ObjectPlan) -> TruthLookup:
        carrier = self.bodies[own.carrier] if own.carrier else None
        return TruthLookup(
            own.settings, self.bodies[own.truth], carrier, self.trees[own.truth.tree]
        )

    def camera(self, own: ObjectPlan) -> Camera | None:
        if not own.settings.camera_info:
            return None
        depths, tree = self._depths[own.depth] if own.depth else None, own.truth.tree
        return Camera(own.camera_info, self.calibrations, depths, self.trees[tree], tree.max_gap)

    def add(self, placed: Iterable[Delivery]) -> None:
        """Estimates are not kept here."""
        for address, items in placed:
            match address:
                case BodyPlan():
                    self.bodies[address].buffer.add(items)
                case Link(tree, child):
                    self.trees[tree].add(child, items)
                case Static(TreePlan() as tree, child):
                    self.trees[tree].add_static(child, *items[0])
                case Static(BodyPlan() as body):
                    self.bodies[body].add_static(*items[0])
                case Revoked(body):
                    for span in items:
                        self.bodies[body].buffer.revoke(*span)
                case Calibration(topic):
                    self.calibrations.add(topic, *items[0])
                case LabelPlan():
                    self.labels[address].add(*items[0])
                case DepthPlan():
                    for time, pixels in items:
                        self._depths[address].add(time, pixels)

    def prune(self, now: int) -> None:
        if abs(now - self._pruned) > SECOND // 2:
            self._pruned = now
            for body in self.bodies.values():
                body.buffer.prune()
            for tree in self.trees.values():
                tree.prune(now)
