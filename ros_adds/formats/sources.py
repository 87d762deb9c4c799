"""Parses a source, once, into a topic, a file or a fixed pose."""

from collections.abc import Callable
from itertools import islice
from pathlib import Path

from ros_adds.errors import InputError
from ros_adds.formats.labels import read_labels
from ros_adds.formats.trajectories.matrices import matrix_files
from ros_adds.formats.trajectories.sources import read_bodies
from ros_adds.geometry.pose import is_usable, normalised
from ros_adds.settings.config import Config
from ros_adds.settings.schema import UNITS, Settings
from ros_adds.settings.values import Beside, is_path, still_pose
from ros_adds.streams.batches import row_by_row
from ros_adds.streams.messages import Detection, FixedPose, Origin, Poses, Source, split_name
from ros_adds.streams.plan import Plan, Sources


def plan_for(
    config: Config, full_name: Callable[[str], str], is_topic: Callable[[str], bool]
) -> Plan:
    """`is_topic` says whether text that could be a topic is one, whatever files there are."""

    def parse(text: str) -> Source:
        origin, name = split_name(text)
        may_be_file = is_path(origin) or not is_topic(origin)
        return (may_be_file and file_source(text)) or Source(full_name(origin), name)

    def sources_of(own: Settings) -> Sources:
        estimate, truth = parse(own.estimate), _ground_truth(own, parse)
        has_two_layouts = own.estimate_columns != own.ground_truth_columns
        if estimate == truth and isinstance(estimate.origin, Path) and has_two_layouts:
            estimate, truth = (estimate._replace(name=role) for role in Sources._fields[:2])
        return Sources(
            estimate, truth, *(parse(t) if t else None for t in (own.camera_pose, own.labels))
        )

    sources = {name: sources_of(each) for name, each in config.objects.items()}
    origins = {each.labels.origin for each in sources.values() if each.labels}
    tables: dict[Origin, tuple[tuple[int, str], ...]] = {
        origin: read_labels(origin) for origin in origins if isinstance(origin, Path)
    }
    return Plan(config, sources, full_name, tables)


def file_source(text: str) -> Source | None:
    """`FILE` or `FILE:NAME`, if the text is a path or there is such a file."""
    if "\0" in text or still_pose(text):
        return None
    folder = text.folder if isinstance(text, Beside) else Path()
    if _holds_poses(folder / text):
        return Source(folder / text)
    origin, name = split_name(text)
    return (
        Source(folder / origin, name) if is_path(origin) or _holds_poses(folder / origin) else None
    )


def _ground_truth(settings: Settings, parse: Callable[[str], Source]) -> Source | FixedPose:
    """A file of one row stands for its pose."""
    if pose := still_pose(settings.ground_truth):
        source, rows = Source(""), [Poses(0, [Detection("", "", 0, pose)])]
    else:
        source, damage = parse(settings.ground_truth), list[str]()
        if not (isinstance(path := source.origin, Path) and path.exists()):
            return source
        rows = list(
            islice(
                row_by_row(read_bodies(path, damage, {source.name: settings.ground_truth_columns})),
                2,
            )
        )
        if len(rows) != 1 or damage:
            return source
    row = rows[0].in_unit(UNITS.get(settings.ground_truth_units, rows[0].unit))
    poses = [each.pose for each in row.detections if source.name in (None, each.name)]
    if len(poses) != 1 or not is_usable(poses[0]):
        raise InputError(f"{source} has one row, which does not give exactly one valid pose.")
    return FixedPose(normalised(poses[0]), source if source.origin else None)


def _holds_poses(path: Path) -> bool:
    try:
        return path.is_file() or (path.is_dir() and bool(matrix_files(path)))
    except OSError:  # such as a name that is too long
        return False
