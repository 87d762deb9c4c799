"""Brings results of an older format up to the present one, so that no reader asks for a version.

A new format adds one `_Step`. Its names are written out, since they must not follow later changes.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

_Stored = dict[str, Any]  # in the shape of whichever format wrote it


class _Step(NamedTuple):
    """What a format added."""

    version: int
    fill_summary: Callable[[_Stored], None]
    settings: Mapping[str, object]  # each with the value at which it changes nothing
    columns: tuple[str, ...]  # of numbers


def _fill_for_2(summary: _Stored) -> None:
    for figures in (summary["overall"], *summary["objects"].values()):
        scored = figures["scored"]
        figures.setdefault("precision", figures["correct"] / scored if scored else None)
        figures.setdefault("recall_interval", None)
        figures.setdefault("aucs", {})
        figures["skipped"].setdefault("out_of_view", 0)
    for figures in summary["objects"].values():
        figures.setdefault("findings", [])
        figures.setdefault("rate_hz", None)
        figures.setdefault("rate_from", None)


def _fill_for_3(summary: _Stored) -> None:
    for figures in (summary["overall"], *summary["objects"].values()):
        for key in (
            *("graspable", "graspable_on_arrival", "missed_inferred", "recall_range", "absent_s"),
            *("losses", "time_between_losses_s", "recovery_s"),
        ):
            figures.setdefault(key, None)
        figures.setdefault("by_label", {})
        figures.setdefault("by_motion", {})
        figures.setdefault("episodes", [])


_STEPS = (
    _Step(
        version=2,
        fill_summary=_fill_for_2,
        settings={"time_drift": 0.0, "time_reference": 0.0},
        columns=(
            *(f"truth_{axis}" for axis in ("x", "y", "z", "qx", "qy", "qz", "qw")),
            *(f"estimate_{axis}" for axis in ("x", "y", "z", "qx", "qy", "qz", "qw")),
            *("score", "distance_m", "depth_error_m", "lateral_error_m", "speed_m_s"),
            *("turn_deg_s", "view_azimuth_deg", "view_elevation_deg"),
        ),
    ),
    _Step(
        version=3,
        fill_summary=_fill_for_3,
        settings={
            "model_up": "z",
            "tf_time_offset": None,
            "truth_error": 0.0,
            "labels": None,
            "pair_by_order": False,
            "tolerance": None,
            "tolerance_centre": [0.0] * 6,
            "grasp_pose": [0.0] * 6 + [1.0],
        },
        columns=("grasp_error", "graspable_on_arrival", "label", "visible_fraction"),
    ),
)


def fill_summary(summary: _Stored) -> None:
    """`format_version` and `config` stay as written, since they say how the run was made."""
    for step in _steps_after(summary["format_version"]):
        step.fill_summary(summary)


def settings_added_after(version: int) -> dict[str, object]:
    return {key: value for step in _steps_after(version) for key, value in step.settings.items()}


def columns_added_after(version: int) -> list[str]:
    return [column for step in _steps_after(version) for column in step.columns]


def working_folder(settings: Mapping[str, object], results: Path) -> Path:
    """Release 0.1.0 kept paths as typed, relative to a folder that is mostly above its results."""
    candidates = [*results.parents, Path.cwd()]
    texts = [value for value in settings.values() if isinstance(value, str) and value[:1] != "/"]
    files = [text for text in texts if len(text) < 250 and "\0" not in text]
    return max(candidates, key=lambda folder: sum((folder / file).is_file() for file in files))


def _steps_after(version: int) -> list[_Step]:
    return [step for step in _STEPS if step.version > version]
