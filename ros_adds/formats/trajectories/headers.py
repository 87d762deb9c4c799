"""What the columns of a table hold, going by their names."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ros_adds.formats.cells import split_unit
from ros_adds.formats.messages.layout import SEEN_FLAG
from ros_adds.formats.trajectories import rotations
from ros_adds.formats.trajectories.rotations import ANGLE_UNITS, PoseColumns
from ros_adds.settings.schema import UNITS

TIME_UNITS = {"s": 1_000_000_000, "ms": 1_000_000, "us": 1000, "ns": 1}
_OTHER = r"(.*_)?(vel|twist|linear|angular|acc|cov|std|sigma|err|bias|gyro|omega|rate|speed).*"
# A role, and the names that have it. The first that fits counts, and `#` is the axis.
_ROLES = [
    ("", _OTHER),
    ("nanosec", r"(.*stamp_)?(nanosecs?|nsecs?|nanoseconds)"),
    ("microsec", r"(.*stamp_)?(microsecs?|usecs?|microseconds)"),
    ("header", r".*header_stamp(_secs?)?"),
    ("", r"(infer|proc|comput|exec|run|cpu|gpu|latency)[a-z]*_time"),
    ("image", r"(.*_)?(image|img|frame|capture|cam|camera|sensor)_?(time|(time_?)?stamp)(_secs?)?"),
    ("image", r"(t|time|stamp|timestamp)_(image|img|frame|capture|cam|camera|sensor)"),
    ("record", r"(.*_)?(log|rec|arriv|pub|bag|wall|sys|host)[a-z]*_?(time|stamp)(_secs?)?"),
    ("stamp", r".*stamp(_secs?)?"),
    ("time", r"(.*_)?time|t|secs?|seconds|date|datetime"),
    ("#", r"(.*_)?(position|translation|pos|trans|tvec|location)_?#|(t|p|p_rs_r)_?#|#_(pos|trans)"),
    ("r#", r"(.*_)?(rvec|rotvec|rodrigues|axis_angle)_?#|r_?#"),
    ("axis #", r"(.*_)?axis_?#"),
    ("angle", r"((rot|rotation|axis)_)?(angle|theta)"),
    ("q#", r"(.*_)?(quaternion|orientation|rotation|quat|rot|ori|q|q_rs)_?#|#_(rot|quat)"),
    ("bare #", r"#"),
    ("q#", r"(.*_)?(q|quat|quaternion)_?(?P<digit>[0-3])"),
    ("#", r"(.*_)?(?P<word>roll|pitch|yaw)"),
    ("m#", r"[mrt]_?(?P<cell>[0-4]_?[0-4])"),
    ("score", r"(.*_)?(score|confidence|conf|probability|prob)"),
    ("index", r"(frame|image|im|img)(_?(number|index|idx|no))?|index|idx|(image|im|img)_id"),
    ("index", r"(image_?|file_?)?(file|path)|(image|file)_?name"),
    ("seen", SEEN_FLAG),
    ("", r"(.*_)?frame_id(?<!child_frame_id)"),
    ("name", r"(.*_)?(child_frame_id|name|label|class|body|object|subject|marker|tag|id)"),
]
_AXIS_ANGLE = ("axis x", "axis y", "axis z", "angle")
_TIMES = ("header", "image", "stamp", "time", "record")  # the best first
_ROTATIONS = [("qx", "qy", "qz", "qw"), _AXIS_ANGLE, ("roll", "pitch", "yaw"), ("rx", "ry", "rz")]


class Time(NamedTuple):
    column: int
    unit: str  # empty if the header does not say
    fraction: int | None  # the column that goes with whole seconds
    fraction_tick: int = 1  # nanoseconds
    rank: int = 0  # of its name, in `_TIMES`


class ColumnRoles(NamedTuple):
    times: list[Time]  # the best first
    frame_number: int | None
    body: PoseColumns
    names: list[int]  # those that may tell bodies apart
    score: int | None
    seen: int | None  # a flag, without which the pose means nothing
    unused: list[int]
    may_be_degrees: bool  # it has angles without a unit
    is_vector: bool  # it has a rotation vector


def understand(header: Sequence[str]) -> ColumnRoles:
    """A ValueError says what is unclear."""
    names, units = map(list, zip(*map(split_unit, header), strict=True))
    roles: dict[str, list[int]] = {}
    for column, name in enumerate(names):
        roles.setdefault(_role(name), []).append(column)
    unused = roles.pop("", [])
    _place_bare_axes(roles)
    _place_matrix(roles)
    if "angle" in roles:  # beside which rx, ry and rz are an axis
        roles |= {f"axis {axis}": roles.pop(f"r{axis}") for axis in "xyz" if f"r{axis}" in roles}
    kinds = [*_ROTATIONS, tuple(f"m{row}{column}" for row in "012" for column in "012")]
    kind = next((each for each in kinds if roles.keys() >= set(each)), None)
    if kind is None or not roles.keys() >= set("xyz"):
        unknown = ", ".join(header[column] for column in unused if header[column])
        lacking = "whole rotation" if roles.keys() >= set("xyz") else "position"
        if unknown:
            raise ValueError(f"it names no {lacking}; not understood: {unknown:.300}")
        raise ValueError(f"it names no {lacking}")
    if twice := next((roles[r] for r in (*"xyz", *kind) if len(roles[r]) > 1), None):
        raise ValueError(f"{' and '.join(header[k] for k in twice[:2])} mean the same")
    if "qw" in roles and not roles.keys() >= set(_ROTATIONS[0]):
        raise ValueError(f"{header[roles['qw'][0]]} may belong to the rotation")
    columns = [roles[role][0] for role in (*"xyz", *kind)]
    unit = _unit([units[k] for k in columns[:3]], UNITS)
    rotation: rotations.Rotation = rotations.quaternion if len(kind) == 4 else rotations.matrix
    angle_units = [units[k] for k in columns[3:]]
    if kind == _AXIS_ANGLE:
        rotation = rotations.axis_angle(_unit(angle_units[3:], ANGLE_UNITS))
    elif len(kind) == 3:
        angle = _unit(angle_units, ANGLE_UNITS)
        is_euler = kind[0] == "roll"
        if "deg" in angle_units and re.fullmatch("r_?x", names[columns[3]]):
            raise ValueError("rx in degrees may be an Euler angle (roll) or a vector's (rvec_x)")
        rotation = rotations.euler("sxyz", angle) if is_euler else rotations.rotation_vector(angle)
    return ColumnRoles(
        _times(roles, units),
        roles.get("index", [None])[0],
        PoseColumns(columns, rotation, unit),
        roles.get("name", []),
        roles.get("score", [None])[0],
        roles.get("seen", [None])[0],
        unused,
        (len(kind) == 3 or kind == _AXIS_ANGLE) and not any(angle_units),
        kind[0] == "rx",
    )


def prefixed(header: Sequence[str]) -> dict[str, dict[int, str]]:
    """Where bodies stand side by side under a prefix each: their columns, named without it."""
    pattern = r"(.+?)[ _./:]+((?:[a-z]+[ _./])?[a-z]?x)"
    marks = filter(None, (re.fullmatch(pattern, split_unit(name)[0]) for name in header))
    groups = {}
    for prefix in (mark[1] for mark in marks if _role(mark[2]) in ("x", "bare x")):
        own = re.compile(rf"^{re.escape(prefix)}[ _./:]+|[ _./:]+{re.escape(prefix)}$")
        groups[prefix] = {k: own.sub("", name) for k, name in enumerate(header) if own.search(name)}
    return {prefix: own for prefix, own in groups.items() if len(own) >= 6}


def is_column_name(name: str) -> bool:
    return bool(_role(split_unit(name)[0]))


def _role(name: str) -> str:
    plain = re.sub(r"[\W_]+", "_", name).strip("_")
    for role, pattern in _ROLES:
        if match := re.fullmatch(pattern.replace("#", "[xyzw]"), plain):
            found = match.groupdict()
            axis = plain[0] if re.match("[xyzw]_(pos|trans|rot|quat)$", plain) else plain[-1]
            if "digit" in found:
                axis = "wxyz"[int(found["digit"])]
            return role.replace("#", found.get("word") or found.get("cell", axis).replace("_", ""))
    return ""


def _place_bare_axes(roles: dict[str, list[int]]) -> None:
    """x, y and z are the position, unless that is named already. rx is a quaternion's beside rw."""
    named = set(roles)
    for axis in "xyz":
        for column in roles.pop(f"bare {axis}", []):
            is_turn = axis in named and "bare w" in roles and f"q{axis}" not in roles
            roles.setdefault(f"q{axis}" if is_turn else axis, []).append(column)
    if "rw" in roles or ("bare w" in roles and "qx" not in roles):
        roles |= {f"q{axis}": roles.pop(f"r{axis}") for axis in "xyzw" if f"r{axis}" in roles}
    if "bare w" in roles:
        roles.setdefault("qw", roles.pop("bare w"))


def _place_matrix(roles: dict[str, list[int]]) -> None:
    """Its entries may count from 0 or from 1, and its fourth column is the position."""
    if "m00" not in roles:
        cells = {role: roles.pop(role) for role in list(roles) if re.fullmatch(r"m\d\d", role)}
        roles |= {f"m{int(role[1]) - 1}{int(role[2]) - 1}": at for role, at in cells.items()}
    for row, axis in enumerate("xyz"):
        if f"m{row}3" in roles:
            roles.setdefault(axis, roles[f"m{row}3"])


def _unit(given: list[str], known: dict[str, float]) -> float:
    distinct = set(filter(None, given))
    if len(distinct) > 1 or not distinct <= known.keys():
        raise ValueError(f"the unit {', '.join(sorted(distinct))} is not one of {', '.join(known)}")
    return known[distinct.pop()] if distinct else 1.0


def _times(roles: dict[str, list[int]], units: list[str]) -> list[Time]:
    """The header's stamp comes before a record time."""
    ranks = {column: rank for rank, role in enumerate(_TIMES) for column in roles.get(role, [])}
    columns = list(ranks)
    micro = roles.get("microsec", [])
    fractions = roles.get("nanosec", []) + micro
    times = []
    for column in columns:
        is_split = units[column] == "s" and column + 1 in columns and units[column + 1] == "ns"
        beside = [k for k in (column + 1, column - 1) if k in fractions]
        if is_split and not beside:
            beside = [column + 1]
        tick = 1000 if beside and beside[0] in micro else 1
        if not (units[column] == "ns" and column - 1 in columns and units[column - 1] == "s"):
            unit = "s" if beside else units[column]
            times.append(Time(column, unit, next(iter(beside), None), tick, ranks[column]))
    if times and times[0].unit not in ("", *TIME_UNITS):
        raise ValueError(f"the unit {times[0].unit} is not one of {', '.join(TIME_UNITS)}")
    # PlotJuggler sorts its columns by name, which puts nanosec first.
    for column in (k for k in columns if units[k] == "s" and k - 1 in columns):
        if units[column - 1] == "ns" and not any(t.fraction for t in times):
            times = [Time(column, "s", column - 1), *(t for t in times if t.column < column - 1)]
    return times
