"""Checks the settings that a user gave and resolves them for each object."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import PurePath
from typing import Any

from ros_adds import limits
from ros_adds.errors import InputError, suggestion
from ros_adds.metrics.table import METRICS, Needs
from ros_adds.settings import values
from ros_adds.settings.schema import OBJECT_RULES, RULES, Rule, Settings

# An object's own value for the first setting outranks a shared value for the second.
_ALTERNATIVES = {"threshold_ratio": "threshold_m", "window": "window_frames"}


class Config:
    """`given` maps SETTING or NAME.SETTING to a value as typed."""

    def __init__(self, given: Mapping[str, Any], *, needs_model: bool = True) -> None:
        self.given = {key: _parse(key, raw) for key, raw in given.items()}
        self.record: str | None = self.given.get("record")
        names = self.given.get("objects") or ()
        self.several = bool(names)
        if len(names) > limits.OBJECTS:
            raise InputError(f"objects lists {len(names)}; the limit is {limits.OBJECTS}.")
        for key in self.given:
            owner = key.rpartition(".")[0]
            if owner and owner not in names:
                raise InputError(
                    f"Setting '{key}' is for '{owner}', which `objects` does not list."
                    + suggestion(owner, names)
                )
        single = PurePath(self.given.get("model") or "object").stem
        self.objects = {name: self._resolve(name) for name in names or [single]}
        for name, settings in self.objects.items():
            _check(settings, f" for '{name}'" if names else "", needs_model)

    def was_given(self, name: str, setting: str) -> bool:
        return self.given.get(f"{name}.{setting}", self.given.get(setting)) is not None

    @property
    def metrics(self) -> list[str]:
        """Those that any object asks for, in the order of their columns."""
        return [name for name in METRICS if any(name in s.metrics for s in self.objects.values())]

    def in_force(self) -> dict[str, Any]:
        """Every setting, in the shape of a parameters file."""
        each = {name: asdict(settings) for name, settings in self.objects.items()}
        if not self.several:
            return {**next(iter(each.values())), "record": self.record, "objects": None}
        return {"record": self.record, "objects": list(each), **each}

    def _resolve(self, name: str) -> Settings:
        shared = {key: self.given[key] for key in OBJECT_RULES if key in self.given}
        own = {k: self.given[f"{name}.{k}"] for k in OBJECT_RULES if f"{name}.{k}" in self.given}
        for setting, alternative in _ALTERNATIVES.items():
            if setting in own:
                shared.pop(alternative, None)
        return Settings(**shared | own)


def layered(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """A later layer outranks all that earlier ones say on the matter, also for a single object."""
    rivals = _ALTERNATIVES | {second: first for first, second in _ALTERNATIVES.items()}
    given: dict[str, Any] = {}
    for layer in layers:
        outranked = set()  # pairs of an object, or "" for all, and a setting
        for key, raw in layer.items():
            owner, _, name = key.rpartition(".")
            outranked.add((owner, name))
            if name in rivals and not values.is_none(raw):
                outranked.add((owner, rivals[name]))
        unpicked = set()  # objects that an earlier layer lists, and this one does not
        if not (values.is_none(given.get("objects")) or values.is_none(layer.get("objects"))):
            before, after = (set(_parse("objects", each["objects"])) for each in (given, layer))
            unpicked = before - after
        for key in list(given):
            owner, _, name = key.rpartition(".")
            if outranked & {(owner, name), ("", name)} or owner in unpicked:
                del given[key]
        given |= layer
    return given


def rule_of(key: str) -> Rule:
    owner, _, name = key.rpartition(".")
    rules = OBJECT_RULES if owner else RULES
    if name not in rules:
        raise InputError(f"Unknown setting '{key}'.{suggestion(name, rules)}")
    return rules[name]


def _parse(key: str, raw: Any) -> Any:
    rule = rule_of(key)
    if isinstance(raw, list | tuple) and len(raw) == 1 and rule.is_list:
        raw = raw[0]
    if rule.default is None and values.is_none(raw):
        return None
    try:
        return rule.parse(raw)
    except ValueError as error:
        raise InputError(f"Setting '{key}' {error}, not {raw!r:.200}.") from None


def _check(settings: Settings, whose: str, needs_model: bool) -> None:
    if needs_model and not settings.model:
        raise InputError(f"No model is set{whose}. Set `model` to the object's mesh or point file.")
    has_two_layouts = settings.estimate_columns != settings.ground_truth_columns
    if settings.estimate.lstrip("/") == settings.ground_truth.lstrip("/") and not has_two_layouts:
        raise InputError(
            f"estimate and ground_truth are both '{settings.estimate}'{whose}, which would always "
            "score zero. Name two sources, or for one table set `estimate_columns` and "
            "`ground_truth_columns`."
        )
    if settings.tolerance is None and any(settings.tolerance_centre):
        raise InputError(f"`tolerance_centre` needs `tolerance`{whose}. Set both, or neither.")
    for metric in settings.metrics:
        if METRICS[metric].needs >= Needs.CAMERA and not settings.camera_info:
            raise InputError(f"The metric {metric} needs `camera_info`{whose}: a CameraInfo topic.")
        if METRICS[metric].needs >= Needs.DEPTH and not settings.depth:
            raise InputError(f"The metric {metric} needs `depth`{whose}: a depth image topic.")
