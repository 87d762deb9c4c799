"""Reads ROS parameters files. The node and the commands both use this, so they agree.

Every scalar is read as text and typed by its setting. rcl would read `y` as true and refuse a list
that mixes 0.1 and 0; PyYAML would read 1e-3 as text.
"""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

from ros_adds import limits
from ros_adds.errors import InputError
from ros_adds.formats.files import read_small
from ros_adds.formats.migrations import working_folder
from ros_adds.settings import values
from ros_adds.settings.config import rule_of
from ros_adds.settings.schema import RULES
from ros_adds.streams.messages import split_name

NODE_NAME = "adds_monitor"
_SECTION = "ros__parameters"
_ROS_PARAMETERS = ("use_sim_time", "start_type_description_service", "qos_overrides")


def is_ros_parameter(key: str) -> bool:
    return key.split(".")[0] in _ROS_PARAMETERS


def parse_yaml(text: str | bytes, origin: object) -> Any:
    try:
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > limits.SETTINGS_NESTING:
                raise InputError(f"{origin} nests deeper than {limits.SETTINGS_NESTING} levels.")
            if isinstance(event, yaml.AliasEvent):
                raise InputError(f"{origin} uses a YAML alias, which ROS refuses. Write it out.")
        return yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise InputError(f"{origin} is not valid YAML: {' '.join(str(error).split())}") from error


def read_settings(path: Path, node: str | None = None) -> dict[str, Any]:
    """The settings for the node of that full name or, without one, for the monitor in the file.

    A summary.json serves too, to repeat its run.
    """
    document = parse_yaml(read_small(path, "settings file"), path) or {}
    if is_summary := isinstance(document, dict) and "format_version" in document:
        document = {"/**": {_SECTION: document.get("config", {})}}
    sections = list(_sections(document, "", path))
    settings: dict[str, Any] = {}
    for section in _own_sections(sections, node, path):
        settings |= section
    # `ros2 launch` writes the parameters of a launch file to a temporary file.
    folder = Path.cwd() if path.name.startswith("launch_params_") else path.absolute().parent
    if is_summary:
        folder = working_folder(settings, folder)
    for key in settings:
        if not is_ros_parameter(key):
            try:
                rule_of(key)
            except InputError as error:
                raise InputError(f"{path}: {error}") from None
    return {key: anchored(key, value, folder) for key, value in settings.items()}


def read_own_settings(path: Path) -> dict[str, Any]:
    """Without those that belong to ROS."""
    return {key: value for key, value in read_settings(path).items() if not is_ros_parameter(key)}


def with_absolute_paths(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings in force, so that they mean the same from any folder."""
    return {
        key: with_absolute_paths(value)
        if isinstance(value, dict)
        else anchored(key, value, Path.cwd())
        for key, value in settings.items()
    }


def anchored(key: str, value: Any, folder: Path) -> Any:
    """The value with a relative path in it made relative to `folder`."""
    name = key.rpartition(".")[2]
    if isinstance(value, list | tuple):
        return [anchored(key, item, folder) for item in value]
    if not isinstance(value, str) or values.is_none(value) or "://" in value or value[0] == "~":
        return value
    is_path = name in ("model", "record") or (name == "symmetry" and ".json" in value)
    if name in ("estimate", "ground_truth", "camera_pose", "labels"):
        origin = split_name(value)[0]
        is_path = values.is_path(origin) or (
            values.is_path(value) and os.path.lexists(folder / value)
        )
        if not (is_path or isinstance(value, values.Beside)) and os.path.lexists(folder / origin):
            value = values.Beside(value.strip())
            value.folder = folder
    return str(folder / value) if is_path else value


def _sections(tree: Any, name: str, path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each node pattern with its parameters; namespaces may be nested."""
    if not isinstance(tree, dict) or (not name and _SECTION in tree):
        raise InputError(
            f"{path} is not a ROS parameters file. Put the settings under `/**:` and, indented "
            f"below that, `{_SECTION}:` (with two underscores)."
        )
    for key, value in tree.items():
        if key == _SECTION and (isinstance(value, dict) or not value):
            yield name, dict(flattened(value or {}, ""))
        else:
            yield from _sections(value, f"{name}/{key.strip('/')}", path)


def flattened(tree: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _matches(pattern: str, node: str) -> bool:
    wildcards = {"*": r"/\w+", "**": r"(/\w+)*"}
    parts = (wildcards.get(part, "/" + re.escape(part)) for part in pattern.split("/")[1:])
    # Several ** in a row become one, or the match would backtrack for very long.
    return re.fullmatch(re.sub(r"(\(/\\w\+\)\*)+", r"\1", "".join(parts)), node) is not None


def _own_sections(
    sections: list[tuple[str, dict[str, Any]]], node: str | None, path: Path
) -> list[dict[str, Any]]:
    if node is None:
        # A monitor may run under any name, so it is known by its name or by what it is given.
        names = {name: section for name, section in sections if not name.endswith("*")}
        ours = [name for name in names if name.endswith(f"/{NODE_NAME}")] or [
            name
            for name, section in names.items()
            if "adds" in name.rpartition("/")[2]
            or any(key.rpartition(".")[2] == "ground_truth" for key in section)
            or (len(sections) == 1 and section.keys() & RULES.keys())
        ]
        if len(ours) > 1:
            raise InputError(f"{path} sets up several monitors ({', '.join(ours)}). Keep one.")
        node = re.sub(r"\*+", "any", ours[0]) if ours else f"/{NODE_NAME}"
        if not ours:  # wildcards below a namespace, such as /robot/**
            return [section for name, section in sections if name.endswith("*")]
    return [section for name, section in sections if _matches(name, node)]
