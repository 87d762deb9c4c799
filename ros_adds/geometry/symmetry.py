"""The transforms under which an object looks the same."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ros_adds import limits
from ros_adds.errors import InputError
from ros_adds.geometry.matrices import Floats, angle_between, lengths, turn

CONTINUOUS_STEPS = 315  # as in the BOP challenge
_AXES = dict(zip("xyz", np.eye(3), strict=True))
_LARGEST_GROUP = 360


@dataclass(frozen=True, eq=False)
class Symmetry:
    """`discrete` starts with the identity; `continuous` holds (axis, a point on it)."""

    discrete: Floats = field(default_factory=lambda: np.eye(4)[None])
    continuous: Sequence[tuple[Floats, Floats]] = ()

    def __post_init__(self) -> None:
        count = len(self.discrete) * max(1, CONTINUOUS_STEPS * len(self.continuous))
        if count > limits.SYMMETRIES:
            raise InputError(f"The symmetry has {count} poses; the limit is {limits.SYMMETRIES}.")

    @classmethod
    def parse(cls, forms: Sequence[str], centre: Floats | None = None) -> "Symmetry":
        """From short forms such as `z` and `x2`, about axes through `centre` or the origin."""
        through = np.zeros(3) if centre is None else centre
        axes, generators = set(), []
        for form in forms:
            match = re.fullmatch(r"([xyz])([1-9][0-9]{0,2})?", form.lower())
            if not match:
                raise InputError(
                    f"symmetry {form!r} is not understood. Write z (continuous), z2 (two-fold), "
                    "a list of these, or models_info.json:ID."
                )
            if match[2]:
                generators.append(turn(_AXES[match[1]], 2 * np.pi / int(match[2]), through))
            else:
                axes.add(match[1])
        group = _closure(generators)
        continuous = [(_AXES[axis], through) for axis in axes]
        tilted = any(np.abs(group[:, :3, :3] @ a @ a).min() < 0.999 for a, _ in continuous)
        if len(group) > _LARGEST_GROUP or len(axes) > 1 or tilted:
            raise InputError(
                f"symmetry {list(forms)} together allows every rotation, as for a ball. Declare "
                "one main axis and at most two-fold turns across it, or leave symmetry out."
            )
        return cls(group, continuous)

    @cached_property
    def transforms(self) -> Floats:
        """Every symmetry as an Sx4x4 stack, a continuous one in steps."""
        if not self.continuous:
            return self.discrete
        angles = np.arange(CONTINUOUS_STEPS) * 2 * np.pi / CONTINUOUS_STEPS
        turns = np.array([turn(axis, a, point) for axis, point in self.continuous for a in angles])
        return np.asarray(turns[None] @ self.discrete[:, None]).reshape(-1, 4, 4)

    @property
    def is_trivial(self) -> bool:
        """Whether the identity is the only symmetry."""
        return len(self.transforms) == 1

    def rotation_errors(self, truths: Floats, estimates: Floats) -> Floats:
        """Radians to the nearest equivalent of each truth; exact about a continuous axis."""
        if not self.continuous:
            return np.asarray(
                angle_between(truths[:, None] @ self.discrete, estimates[:, None]).min(axis=1)
            )
        chords = [
            lengths(truths[:, :3, :3] @ axis - estimates[:, :3, :3] @ (axis @ each[:3, :3]))
            for axis, _ in self.continuous
            for each in self.discrete
        ]
        return np.asarray(2 * np.arcsin(np.minimum(np.min(chords, axis=0) / 2, 1.0)))


def _closure(generators: list[Floats]) -> Floats:
    """All products of the generators; stops once there are more than `_LARGEST_GROUP`."""
    group = [np.eye(4)]
    for known in group:
        for generator in generators:
            product = generator @ known
            if (
                len(group) <= _LARGEST_GROUP
                and angle_between(np.array(group), product).min() > 1e-6
            ):
                group.append(product)
    return np.array(group)
