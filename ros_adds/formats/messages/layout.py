"""Finds the poses in a message type, and the stamp, frame, name and score that go with each."""

import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from ros_adds.formats.messages.extraction import Group, Path
from ros_adds.formats.messages.structure import CODES, SINGLE, Structure

_POSITION = r"(.*_)?(pos|position|trans|translation|origin|location|point)"
_FLAT_POSES = [
    ("x", "y", "z", "qx", "qy", "qz", "qw"),
    ("x_trans", "y_trans", "z_trans", "x_rot", "y_rot", "z_rot", "w"),
]
# The first that a type has names its poses.
_NAMES = [
    r"class(_id|_name)?",
    r"(?!frame_)(.*_)?(name|label)|obj(ect)?_type",
    r"(marker|fiducial|tag|object|obj|body|rigid_body|model)_id",
    r"id",
]
_LISTS_OF_NAMES = r"(.*_)?(names?|labels|ids)"
_SCORE = r"(.*_)?(score|confidence|conf|probability|prob)"
SEEN_FLAG = r"(is_|tracking_|pose_)?(tracked|tracking|valid|detected|found|visible|success)"
_HIDDEN_FLAG = r"(is_)?(occluded|lost|hidden)"


class Header(NamedTuple):
    stamp: Group | None  # seconds and nanoseconds
    frame: Path | None


class Layout(NamedTuple):
    """One pose, or one list of them. The last four paths start at an entry of that list."""

    field: str  # by which users tell it from the type's other poses
    entry: str  # the type of the list's entries
    list: Path | None
    outer: Header
    names: Path | None  # lists beside the list of poses
    scores: Path | None
    is_seen_if: bool | None  # the value of a flag, which is then the pose's eighth member
    pose: Group
    inner: Header
    name: Path | None
    score: Path | None

    @property
    def is_transform(self) -> bool:
        return self.name is not None and self.name[-1] == "child_frame_id"


_Chain = list[tuple[Path, Structure]]  # the structures around a pose, the outermost first


def layouts(root: Structure) -> list[Layout]:
    found = [_layout(root, None, chain, pose) for chain, pose in poses_in(root)]
    for path, entry in _lists_in(root, ()):
        found += [_layout(root, path, chain, pose) for chain, pose in poses_in(entry)]
    return found


def poses_in(structure: Structure, path: Path = ()) -> Iterator[tuple[_Chain, Group]]:
    """Those that are in no list."""
    if pose := _pose_of(structure, path):
        yield [(path, structure)], pose
    for name, inner in _parts(structure):
        for chain, pose in poses_in(inner, (*path, name)):
            yield [(path, structure), *chain], pose


def header_of(structure: Structure, path: Path = ()) -> Header:
    """A Header, or its two fields by themselves."""
    parts = dict(_parts(structure))
    if "header" in parts:
        return header_of(parts["header"], (*path, "header"))
    times = [name for name, inner in parts.items() if inner.name == "builtin_interfaces/Time"]
    time = next((name for name in times if re.fullmatch("(time_?)?stamp|time", name)), None)
    stamp = Group([(*path, time, "sec"), (*path, time, "nanosec")]) if time else None
    frame = structure.field("frame_id")
    return Header(stamp, (*path, "frame_id") if frame and frame.type == "string" else None)


def label_in(chain: _Chain) -> tuple[Path | None, Path | None]:
    """The name and the score: beside the pose, or in a part such as a hypothesis."""
    places = chain + [
        ((*path, name), inner)
        for path, structure in chain
        for name, inner in _parts(structure)
        if name != "header" and not any(poses_in(inner))
    ]
    fields = [(path, f) for path, inner in places for f in inner.fields if isinstance(f.type, str)]
    is_transform = chain[-1][1].field("translation") is not None
    patterns = ["child_frame_id", *_NAMES] if is_transform else _NAMES
    names = (
        (*path, field.name)
        for pattern in patterns
        for path, field in fields
        if re.fullmatch(pattern, field.name) and CODES.get(str(field.type)) not in ("f", "d")
    )
    scores = (
        (*path, field.name)
        for path, field in fields
        if re.fullmatch(_SCORE, field.name) and field.length == SINGLE and field.type in CODES
    )
    return next(names, None), next(scores, None)


def _layout(root: Structure, listed: Path | None, chain: _Chain, pose: Group) -> Layout:
    headers = [header_of(structure, path) for path, structure in reversed(chain)]
    inner = next((each for each in headers if each.stamp), headers[-1])
    name, score = label_in(chain)
    owner = root
    for step in (listed or ())[:-1]:
        owner = dict(_parts(owner))[step]

    def beside(pattern: str) -> Path | None:
        field = owner.field(pattern)
        is_list = field and field.length != SINGLE and isinstance(field.type, str)
        return (*listed[:-1], field.name) if listed and field and is_list else None

    names = None if name else beside(_LISTS_OF_NAMES)
    scores = None if score else beside(r"(.*_)?(scores|confidences|probabilities)")
    is_seen_if = None
    for (path, structure), (pattern, value) in product(
        chain, [(SEEN_FLAG, True), (_HIDDEN_FLAG, False)]
    ):
        flag = structure.field(pattern)
        if (
            is_seen_if is None
            and flag
            and flag.length == SINGLE
            and flag.type in ("bool", "boolean")
        ):
            pose, is_seen_if = Group([*pose.members, (*path, flag.name)]), value
    field = ".".join((*(listed or ()), *chain[-1][0]))
    field = re.sub(r"(\.pose|\.transform)+$", "", field) or "pose"
    entry = chain[0][1].name
    return Layout(
        field, entry, listed, header_of(root), names, scores, is_seen_if, pose, inner, name, score
    )


def _parts(structure: Structure) -> Iterator[tuple[str, Structure]]:
    for field in structure.fields:
        if isinstance(field.type, Structure) and field.length == SINGLE:
            yield field.name, field.type


def _lists_in(structure: Structure, path: Path) -> Iterator[tuple[Path, Structure]]:
    for field in structure.fields:
        if isinstance(field.type, Structure):
            if field.length == SINGLE:
                yield from _lists_in(field.type, (*path, field.name))
            else:
                yield (*path, field.name), field.type


def _reals(structure: Structure) -> set[str]:
    singles = (f for f in structure.fields if f.length == SINGLE and isinstance(f.type, str))
    return {field.name for field in singles if CODES.get(str(field.type)) in ("f", "d")}


def _pose_of(structure: Structure, path: Path) -> Group | None:
    for names in _FLAT_POSES:
        if _reals(structure).issuperset(names):
            return Group([(*path, name) for name in names])
    parts = {name: _reals(inner) for name, inner in _parts(structure)}
    places = [n for n, reals in parts.items() if reals == {*"xyz"} and re.fullmatch(_POSITION, n)]
    turns = [name for name, reals in parts.items() if reals == {*"xyzw"}]
    if len(places) != 1 or len(turns) != 1:
        return None
    return Group([(*path, places[0], a) for a in "xyz"] + [(*path, turns[0], a) for a in "xyzw"])
