"""Every setting's name, default, range and description.

ROS parameters, flags, files and the manual's table all come from here.
"""

from dataclasses import dataclass, field, fields
from typing import Any

from ros_adds import limits
from ros_adds.geometry.pose import IDENTITY, Pose
from ros_adds.metrics.table import METRICS, Needs
from ros_adds.settings import values

AUTO = "auto"
UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
_LENGTH_UNIT = values.choice(AUTO, "m", "cm", "mm")


@dataclass(frozen=True)
class Rule:
    default: Any
    parse: values.Parser
    description: str
    is_list: bool = False
    live: bool = False  # may change while the node runs
    bounds: tuple[float, float] | None = None


def _setting(default: Any, parse: values.Parser, description: str, **traits: Any) -> Any:
    return field(default=default, metadata={"rule": Rule(default, parse, description, **traits)})


def _number(
    default: float | None,
    low: float,
    high: float,
    description: str,
    *,
    above: bool = False,
    whole: bool = False,
    live: bool = False,
) -> Any:
    parse = values.number(low, high, above=above, whole=whole)
    return _setting(default, parse, description, live=live, bounds=(low, high))


@dataclass(frozen=True)
class Settings:
    """The settings in force for one object."""

    model: str | None = _setting(
        None, values.text, "Mesh or point file: a path or a package:// URI. Required."
    )
    model_units: str = _setting(
        "auto",
        values.choice("auto", *UNITS),
        "m, cm, mm or in. auto: a diameter up to 1.5 is metres, and one from 50 millimetres.",
    )
    model_samples: int | str = _setting(
        "auto",
        values.samples,
        "0 scores the distinct vertices; N scores N points spread over the surface. "
        "auto is 0, or 5,000 for a mesh of under 1,000 vertices.",
    )
    estimate: str = _setting(
        "estimate", values.text, "Source of the estimates: TOPIC[:NAME], or for eval FILE[:NAME]."
    )
    ground_truth: str = _setting(
        "ground_truth",
        values.source_or_pose,
        "Source of the ground truth, or the pose of an object that stands still.",
    )
    estimate_units: str = _setting(
        AUTO, _LENGTH_UNIT, "m, cm or mm. auto is what the file states, or else metres."
    )
    ground_truth_units: str = _setting(
        AUTO, _LENGTH_UNIT, "The same for the ground truth and camera_pose."
    )
    estimate_columns: tuple[str, ...] | None = _setting(
        None,
        values.column_names,
        "A table's columns in order, as in `stamp_ns x y z qw qx qy qz`; `_` skips one.",
        is_list=True,
    )
    ground_truth_columns: tuple[str, ...] | None = _setting(
        None, values.column_names, "The same for the ground truth.", is_list=True
    )
    object_offset: Pose = _setting(
        IDENTITY, values.pose, "Pose of the model in the tracked body's frame.", is_list=True
    )
    estimate_offset: Pose = _setting(
        IDENTITY,
        values.pose,
        "Pose of the model in the frame that the estimator reports, such as a tag.",
        is_list=True,
    )
    camera_pose: str | None = _setting(
        None, values.text, "Source of the tracked body that carries a moving camera."
    )
    camera_offset: Pose | None = _setting(
        None,
        values.pose,
        "Pose of the estimate's frame in that body or, without camera_pose, in the ground "
        "truth's frame.",
        is_list=True,
    )
    world_offset: Pose | None = _setting(
        None,
        values.pose,
        "Pose of the ground truth's frame in the root of the estimates' TF tree, where nothing "
        "joins the two.",
        is_list=True,
    )
    estimate_frame: str | None = _setting(
        None, values.frame_name, "Replaces a wrong or empty frame_id of the estimates."
    )
    ground_truth_frame: str | None = _setting(
        None, values.frame_name, "Replaces a wrong or empty frame_id of the ground truth."
    )
    tf_topics: tuple[str, ...] = _setting(
        ("/tf",),
        values.several(values.text),
        "Topics of the frame tree, such as /robot1/tf.",
        is_list=True,
    )
    tf_static_topics: tuple[str, ...] | None = _setting(
        None,
        values.several(values.text),
        "Topics of its static transforms. If none is given, each of tf_topics with _static added.",
        is_list=True,
    )
    time_offset: float = _number(
        0.0, -4e9, 4e9, "Seconds added to estimate stamps before ground truth is looked up."
    )
    time_drift: float = _number(
        0.0, -0.01, 0.01, "Seconds that time_offset gains in each second since time_reference."
    )
    time_reference: float = _number(
        0.0, -4e9, 9e9, "The estimator's stamp, in seconds, at which time_offset holds as it is."
    )
    max_gap: float = _number(
        0.15, 0, 3600, "Widest gap in ground truth that is interpolated across, in seconds."
    )
    max_latency: float = _number(
        10.0, 0, 3600, "Seconds by which either stream may trail the other.", above=True
    )
    miss_after: float = _number(
        1.0,
        0,
        3600,
        "Seconds of silence after which the estimator counts as stopped; at least 3 of its "
        "periods.",
        above=True,
    )
    expected_rate: float | None = _number(
        None,
        0,
        1000,
        "The estimator's rate in Hz, for counting skipped frames; 0 if it runs on request. "
        "Learned if not given.",
    )
    drop_repeats: bool = _setting(
        True, values.boolean, "Ignore a frozen tracker, which repeats its last pose to the bit."
    )
    threshold_ratio: float = _number(
        0.1,
        0,
        10,
        "A frame is correct when its error is strictly below this share of the diameter.",
        above=True,
        live=True,
    )
    threshold_m: float | None = _number(
        None, 0, 100, "An absolute threshold in metres instead.", above=True, live=True
    )
    window: float = _number(
        5.0, 0, 3600, "The rolling window, in seconds of stamp time.", above=True, live=True
    )
    window_frames: int | None = _number(
        None, 1, 1_000_000, "The rolling window in frames instead.", whole=True, live=True
    )
    min_recall: float = _number(0.8, 0, 1, "Rolling recall that ~/ok needs.", live=True)
    min_frames: int = _number(
        5,
        1,
        1_000_000,
        "Frames that ~/ok needs since the start, a reset or either stream's last stop.",
        whole=True,
        live=True,
    )
    max_age: float = _number(
        1.0,
        0,
        3600,
        "Age in seconds past which a frame neither opens ~/ok nor appears on ~/verified_pose.",
        above=True,
        live=True,
    )
    metrics: tuple[str, ...] = _setting(
        ("adds",),
        values.several(values.choice(*METRICS)),
        f"Any of {' '.join(METRICS)}. The first decides whether a frame is correct.",
        is_list=True,
    )
    symmetry: tuple[str, ...] | None = _setting(
        None,
        values.several(values.text),
        "z (continuous), z2 (two-fold), a list of these, or models_info.json:ID.",
        is_list=True,
    )
    camera_info: str | None = _setting(
        AUTO,
        values.optional_topic,
        "CameraInfo topic, for `out_of_view` and the image metrics. auto: the one that carries the "
        "estimates' frame, if there is exactly one. Empty: none.",
    )
    image: str | None = _setting(
        AUTO,
        values.optional_topic,
        "Image or CompressedImage topic, for overlays. auto: the colour image beside camera_info. "
        "Empty: none.",
    )
    depth: str | None = _setting(None, values.text, "Depth image topic, for vsd.")
    search: str = _setting(
        "auto",
        values.choice("auto", "open3d", "simd"),
        "open3d, simd, or auto: simd where numba loads.",
    )

    @property
    def needs(self) -> Needs:
        """The most that any of the metrics needs."""
        return max(METRICS[metric].needs for metric in self.metrics)


OBJECT_RULES: dict[str, Rule] = {each.name: each.metadata["rule"] for each in fields(Settings)}
RULES = OBJECT_RULES | {
    "record": Rule(
        None, values.text, "Folder in which the node keeps frames.csv and summary.json."
    ),
    "objects": Rule(
        None,
        values.several(values.text),
        f"Names of up to {limits.OBJECTS} objects; NAME.SETTING overrides a setting for one.",
        is_list=True,
    ),
}
