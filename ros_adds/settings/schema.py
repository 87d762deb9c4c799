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
    range: str = ""  # the same in words, which tell whether the lower bound is allowed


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
    return _setting(
        default,
        parse,
        description,
        live=live,
        bounds=(low, high),
        range=values.range_in_words(low, high, above=above),
    )


@dataclass(frozen=True)
class Settings:
    """The settings in force for one object."""

    model: str | None = _setting(
        None,
        values.text,
        "The object's mesh or point file, as a path or a package:// URI. It is required.",
    )
    model_units: str = _setting(
        "auto",
        values.choice("auto", *UNITS),
        "The model's unit: m, cm, mm or in. With auto, a model that measures up to 1.5 across "
        "is taken to be in metres, and one that measures 50 or more in millimetres.",
    )
    model_up: str = _setting(
        "z",
        values.choice("z", "y"),
        "With y, a model that was saved with y up is turned by 90° about x, so that z is up, as "
        "RViz and Drake do with glTF. With z, it is used as it is stored.",
    )
    model_samples: int | str = _setting(
        "auto",
        values.samples,
        "How many points are spread over the model's surface and scored. 0 scores its vertices "
        "instead. auto is 0, or 5,000 for a mesh of under 1,000 vertices.",
    )
    estimate: str = _setting(
        "estimate",
        values.text,
        "The source of the estimates, as TOPIC or TOPIC:NAME. For eval it may also be FILE or "
        "FILE:NAME.",
    )
    ground_truth: str = _setting(
        "ground_truth",
        values.source_or_pose,
        "The source of the ground truth, or the pose of an object that stands still.",
    )
    estimate_units: str = _setting(
        AUTO,
        _LENGTH_UNIT,
        "The unit of the estimates' positions: m, cm or mm. auto takes the unit that the file "
        "states, or else metres.",
    )
    ground_truth_units: str = _setting(
        AUTO,
        _LENGTH_UNIT,
        "The unit of the positions in ground_truth and camera_pose, with the same choices.",
    )
    estimate_columns: tuple[str, ...] | None = _setting(
        None,
        values.column_names,
        "The columns of a table of estimates in order, as in `stamp_ns x y z qw qx qy qz`. "
        "Write `_` for a column to skip. By default the table's header decides.",
        is_list=True,
    )
    ground_truth_columns: tuple[str, ...] | None = _setting(
        None,
        values.column_names,
        "The columns of a table of ground truth, written in the same way.",
        is_list=True,
    )
    pair_by_order: bool = _setting(
        False,
        values.boolean,
        "Whether two folders or files of poses pair by their order, and not by name or stamp.",
    )
    object_offset: Pose = _setting(
        IDENTITY,
        values.pose,
        "The pose of the model in the frame of the tracked body.",
        is_list=True,
    )
    estimate_offset: Pose = _setting(
        IDENTITY,
        values.pose,
        "The pose of the model in the frame that the estimator reports, such as that of a tag.",
        is_list=True,
    )
    camera_pose: str | None = _setting(
        None, values.text, "The source of the tracked body that carries a moving camera."
    )
    camera_offset: Pose | None = _setting(
        None,
        values.pose,
        "The pose of the estimates' frame in the body that camera_pose names. Without "
        "camera_pose, it is the pose in the ground truth's frame.",
        is_list=True,
    )
    world_offset: Pose | None = _setting(
        None,
        values.pose,
        "The pose of the ground truth's frame in the root of the estimates' TF tree. Set it if "
        "TF does not join the two.",
        is_list=True,
    )
    estimate_frame: str | None = _setting(
        None,
        values.frame_name,
        "The frame to use in place of a wrong or empty frame_id of the estimates.",
    )
    ground_truth_frame: str | None = _setting(
        None,
        values.frame_name,
        "The frame to use in place of a wrong or empty frame_id of the ground truth.",
    )
    tf_topics: tuple[str, ...] = _setting(
        ("/tf",),
        values.several(values.text),
        "The topics that carry the frame tree, such as /robot1/tf.",
        is_list=True,
    )
    tf_static_topics: tuple[str, ...] | None = _setting(
        None,
        values.several(values.text),
        "The topics that carry its static transforms. By default they are tf_topics with "
        "_static added.",
        is_list=True,
    )
    time_offset: float = _number(
        0.0,
        -4e9,
        4e9,
        "The seconds that are added to an estimate's stamp before its ground truth is looked up.",
    )
    time_drift: float = _number(
        0.0,
        -0.01,
        0.01,
        "The seconds by which time_offset grows in each second after time_reference.",
    )
    time_reference: float = _number(
        0.0,
        -4e9,
        9e9,
        "The estimator's stamp, in seconds, at which time_drift has added nothing yet.",
    )
    tf_time_offset: float | None = _number(
        None,
        -4e9,
        4e9,
        "The seconds that are added to an estimate's stamp to look up TF, for an arm that is not "
        "on the mocap's clock. By default, it is time_offset.",
    )
    truth_error: float = _number(
        0.0,
        0,
        10,
        "The metres by which the calibrated ground truth may itself be off on the model.",
    )
    max_gap: float = _number(
        0.15,
        0,
        3600,
        "The longest gap in the ground truth, in seconds, across which a pose is interpolated.",
    )
    max_latency: float = _number(
        10.0,
        0,
        3600,
        "The seconds by which either stream may arrive later than the other.",
        above=True,
    )
    miss_after: float = _number(
        1.0,
        0,
        3600,
        "The seconds of silence after which the estimator counts as stopped. A slow estimator "
        "is given at least three of its periods.",
        above=True,
    )
    expected_rate: float | None = _number(
        None,
        0,
        1000,
        "The estimator's rate in Hz, from which missed frames are counted. Set it to 0 for an "
        "estimator that runs on request. By default it is learned from the stamps.",
    )
    drop_repeats: bool = _setting(
        True,
        values.boolean,
        "Whether a pose that repeats exactly is suspect, as from a tracker that has lost the body. "
        "Set it to false for a simulator, or for an object that truly cannot move.",
    )
    threshold_ratio: float = _number(
        0.1,
        0,
        10,
        "A frame is correct if its error is below this share of the model's diameter.",
        above=True,
        live=True,
    )
    threshold_m: float | None = _number(
        None,
        0,
        100,
        "A threshold in metres, which takes the place of threshold_ratio.",
        above=True,
        live=True,
    )
    window: float = _number(
        5.0,
        0,
        3600,
        "The length of the rolling window in seconds, going by the stamps.",
        above=True,
        live=True,
    )
    window_frames: int | None = _number(
        None,
        1,
        1_000_000,
        "The length of the rolling window in frames, which takes the place of window.",
        whole=True,
        live=True,
    )
    min_recall: float = _number(
        0.8, 0, 1, "The rolling recall that is needed for ~/ok to be true.", live=True
    )
    min_frames: int = _number(
        5,
        1,
        1_000_000,
        "How many frames must be judged before ~/ok is true, after the start, a reset, or a "
        "stop of either stream.",
        whole=True,
        live=True,
    )
    max_age: float = _number(
        1.0,
        0,
        3600,
        "A frame that is older than this many seconds does not make ~/ok true, and does not "
        "appear on ~/verified_pose.",
        above=True,
        live=True,
    )
    tolerance: tuple[float, ...] | None = _setting(
        None,
        values.tolerance,
        "The errors that a grasp survives: six half-widths, in metres along x, y and z and then in "
        "degrees about them, or one of each kind. Without it, no point of the model may be further "
        "off than the threshold.",
        is_list=True,
    )
    tolerance_centre: tuple[float, ...] = _setting(
        (0.0,) * 6,
        values.tolerance_centre,
        "The error at which the grasp works best, as six numbers in the order of tolerance.",
        is_list=True,
    )
    grasp_pose: Pose = _setting(
        IDENTITY,
        values.pose,
        "The pose of the gripper in the model's frame. tolerance is meant in the gripper's frame.",
        is_list=True,
    )
    verify_at: str = _setting(
        "now",
        values.choice("now", "stamp"),
        "With now, a verified pose must also be graspable against the newest ground truth. stamp "
        "is for a robot that predicts the object's motion itself.",
    )
    clock_difference: float | None = _number(
        None,
        -4e9,
        4e9,
        "The seconds by which the node's clock is known to be ahead of the ground truth's, so that "
        "this is not taken for a delay.",
    )
    metrics: tuple[str, ...] = _setting(
        ("adds",),
        values.several(values.choice(*METRICS)),
        f"The errors to compute, any of {', '.join(METRICS)}. The first "
        "decides whether a frame is correct.",
        is_list=True,
    )
    symmetry: tuple[str, ...] | None = _setting(
        None,
        values.several(values.text),
        "The turns that leave the object looking the same: z for any turn about z, z2 for a "
        "half turn, a list of these, or models_info.json:ID for a BOP object.",
        is_list=True,
    )
    camera_info: str | None = _setting(
        AUTO,
        values.optional_topic,
        "The CameraInfo topic, which `out_of_view` and the image metrics need. auto takes the "
        "topic that is in the estimates' frame, if there is exactly one. An empty string turns "
        "it off.",
    )
    image: str | None = _setting(
        AUTO,
        values.optional_topic,
        "The Image or CompressedImage topic on which overlays are drawn. auto takes the colour "
        "image in the namespace of camera_info. An empty string turns it off.",
    )
    depth: str | None = _setting(
        None, values.text, "The depth image topic, for visible_fraction and the metric vsd."
    )
    labels: str | None = _setting(
        None,
        values.text,
        "A topic with one text, number or flag, or a table of `stamp` and `label`, that names the "
        "phases of the task.",
    )
    search: str = _setting(
        "auto",
        values.choice("auto", "open3d", "simd"),
        "How nearest points are found: simd, which needs numba, or open3d. auto takes simd if "
        "it can.",
    )

    @property
    def needs(self) -> Needs:
        """The most that any of the metrics needs."""
        return max(METRICS[metric].needs for metric in self.metrics)


OBJECT_RULES: dict[str, Rule] = {each.name: each.metadata["rule"] for each in fields(Settings)}
RULES = OBJECT_RULES | {
    "record": Rule(
        None, values.text, "The folder in which the node writes frames.csv and summary.json."
    ),
    "objects": Rule(
        None,
        values.several(values.text),
        f"The names of up to {limits.OBJECTS} objects. NAME.SETTING then sets a value for one.",
        is_list=True,
    ),
}
