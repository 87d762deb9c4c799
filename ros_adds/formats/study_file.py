"""A study's file, to one run for each method and recording. All of it is checked here."""

import glob
import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ros_adds import limits
from ros_adds.errors import InputError, suggestion
from ros_adds.formats.files import read_small
from ros_adds.formats.meshes.models import locate
from ros_adds.formats.settings_files import anchored, flattened, parse_yaml, read_own_settings
from ros_adds.formats.sources import file_source
from ros_adds.settings import values
from ros_adds.settings.config import Config, layered

_SECTIONS = ("config", "settings", "methods", "recordings")


class Job(NamedTuple):
    method: str
    recording: str
    bags: list[Path]
    config: Config  # with absolute paths
    span: tuple[float, float]

    def files(self) -> list[Path]:
        """All that it reads."""
        files = list(self.bags)
        for each in self.config.objects.values():
            named = filter(None, (each.estimate, each.ground_truth, each.camera_pose, each.labels))
            sources = filter(None, map(file_source, named))
            files += [locate(each.model or ""), *(Path(source.origin) for source in sources)]
            files += [locate(s.rpartition(":")[0]) for s in each.symmetry or () if ".json:" in s]
        return list(dict.fromkeys(files))


def read_study(path: Path) -> list[Job]:
    content = read_small(path, "study")
    study, folder = _mapping(parse_yaml(content, path), str(path)), path.absolute().parent
    _check_keys(yaml.compose(content, yaml.BaseLoader), path)
    for key in study.keys() - set(_SECTIONS):
        raise InputError(
            f"{path}: '{key}' is not one of {', '.join(_SECTIONS)}.{suggestion(key, _SECTIONS)}"
        )
    methods = _named(study.get("methods"), "methods")
    recordings = _named(_recordings(study.get("recordings"), folder), "recordings")
    if len(methods) * len(recordings) > limits.STUDY_RUNS:
        raise InputError(f"{path} has over {limits.STUDY_RUNS:,} runs. Split it.")
    common = {"config": study.get("config") or [], **_mapping(study.get("settings"), "settings")}
    jobs = []
    for recording, own in recordings.items():
        for method, its in methods.items():
            try:
                jobs.append(_job(method, recording, [common, its, own], folder))
            except InputError as error:
                raise InputError(f"{path}, {method} on {recording}: {error}") from None
    _check_distinct(jobs, path)
    return jobs


def _check_keys(node: yaml.Node | None, path: Path) -> None:
    """YAML would keep only the last of two entries with one name."""
    names = set()
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        if str(key.value) in names:
            raise InputError(
                f"{path}, line {key.start_mark.line + 1}: '{key.value}' is there twice. Rename one."
            )
        names.add(str(key.value))
        _check_keys(value, path)


def _check_distinct(jobs: list[Job], path: Path) -> None:
    """One recording that counts several times would make the intervals too narrow."""
    seen: dict[object, str] = {}
    for job in jobs:
        objects = job.config.objects
        inputs = job.method, *job.bags, *((n, s.estimate) for n, s in objects.items()), job.span
        if (other := seen.setdefault(inputs, job.recording)) != job.recording:
            raise InputError(
                f"{path}: {job.method} has the same estimates in {other} and {job.recording}. Put "
                "{recording} into `estimate` or `bags`."
            )
        models: dict[str, str | None] = {}
        for name, own in objects.items():
            if models.setdefault(own.estimate, own.model) != own.model:
                raise InputError(
                    f"{path}: {name} shares the estimates {own.estimate} with an object of another "
                    "model. Put {object} into `estimate`."
                )


def _mapping(given: object, what: str) -> dict[str, Any]:
    if not given:
        return {}
    if not isinstance(given, dict):
        raise InputError(f"{what} must be a mapping of names to values.")
    return dict(given)


def _recordings(given: object, folder: Path) -> object:
    if isinstance(given, str) and given:
        bags = [Path(each) for each in sorted(glob.glob(given, root_dir=folder))]  # noqa: PTH207
        names = [bag.name if (folder / bag).is_dir() else bag.stem for bag in bags]
        if not bags or len(set(names)) < len(names):
            raise InputError(f"recordings: '{given}' must match bags of different names.")
        return {name: {"bags": [str(bag)]} for name, bag in zip(names, bags, strict=True)}
    if not isinstance(given, list):
        return given
    if not all(isinstance(name, str) for name in given) or len(set(given)) < len(given):
        raise InputError(
            "recordings: list each name once, or leave out the dashes to give each its settings."
        )
    return {name: {} for name in given}


def _named(given: object, what: str) -> dict[str, dict[str, Any]]:
    named = {name: _mapping(own, f"{what}: {name}") for name, own in _mapping(given, what).items()}
    if not named:
        raise InputError(f"The study has no `{what}`. Name at least one.")
    for name in named:
        if not re.fullmatch(r"[^./\\\x00-\x1f][^/\\\x00-\x1f]{0,99}", name):
            raise InputError(f"{what}: {name!r:.120} cannot be a folder's name. Rename it.")
    return named


def _job(method: str, recording: str, parts: list[dict[str, Any]], folder: Path) -> Job:
    def filled(value: Any, **names: str) -> Any:
        if isinstance(value, list):
            return [filled(each, **names) for each in value]
        names |= {"method": method, "recording": recording}
        return re.sub(r"\{(\w+)\}", lambda found: names.get(found[1], found[0]), str(value))

    layers, own = list[dict[str, Any]](), dict[str, Any]()
    for part in parts:
        settings = {key: filled(value) for key, value in flattened(part, "")}
        for file in _listed(settings.pop("config", [])):
            layers.append(read_own_settings(folder / file))
        own |= {key: settings.pop(key) for key in ("bags", "start", "end") if key in settings}
        layers.append(settings)
    given = layered(*layers)
    names = values.words(given.get("objects") or [])
    # A recording may have fewer objects than there are settings for.
    known = {name for layer in layers for name in values.words(layer.get("objects") or [])}
    given = {k: v for k, v in given.items() if k.rpartition(".")[0] not in known - set(names)}
    for key, value in list(given.items()):
        if "{object}" in str(value):
            if not names:
                raise InputError(f"'{key}' holds {{object}}, but `objects` is not set.")
            owner, _, setting = key.rpartition(".")
            del given[key]
            for name in [owner] if owner else names:
                given.setdefault(f"{name}.{setting}", filled(value, object=name))
    seconds = values.number(0, 1e9)
    try:
        start = seconds(own["start"]) if "start" in own else -math.inf
        end = seconds(own["end"]) if "end" in own else math.inf
    except ValueError as error:
        raise InputError(f"start and end {error}.") from None
    bags = [folder / bag for bag in _listed(own.get("bags", []))]
    if start >= end:
        raise InputError("end must lie after start.")
    config = Config({key: anchored(key, value, folder) for key, value in given.items()})
    for name, each in config.objects.items():
        if "add" not in each.metrics:  # ADD(-S) needs it, and it costs little beside ADD-S
            config.objects[name] = replace(each, metrics=(*each.metrics, "add"))
    job = Job(method, recording, bags, config, (start, end))
    if missing := [str(file) for file in job.files() if not file.exists()]:
        raise InputError(f"{missing[0]} does not exist.")
    return job


def _listed(value: object) -> list[str]:
    if not value:
        return []
    listed: list[Any] = value if isinstance(value, list) else [value]
    if not all(isinstance(each, str) for each in listed):
        raise InputError(f"{value!r:.100} must be a path, or a list of paths.")
    return listed
