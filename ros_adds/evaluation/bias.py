"""Tells errors that look like a fault of the set-up from those of an estimator."""

from collections import deque
from collections.abc import Iterable, Iterator

import numpy as np

from ros_adds.evaluation.rows import Frame, Row
from ros_adds.evaluation.scoring import Scorer
from ros_adds.geometry import stacks
from ros_adds.geometry.matrices import Floats, angle_between, inverse, lengths, matrices, matrix
from ros_adds.geometry.pose import IDENTITY, compose, relative
from ros_adds.geometry.symmetry import Symmetry
from ros_adds.settings.schema import AUTO, Settings
from ros_adds.timing import SECOND

_KEPT = 300
_NEEDED = 30
_RIGHT_IN_A_ROW = 10  # frames, which show that the set-up is aligned
_SHORTEST_DRIFT = 30  # seconds in which one can show
_IN_WORDS = {"mm": "millimetres", "cm": "centimetres"}
_CALIBRATE = "Run `ros-adds calibrate` on a recording to find"


class BiasSample:
    """Keeps the latest pairs of consecutive frames, or pairs spread over a whole recording."""

    def __init__(self, *, whole_run: bool) -> None:
        self._pairs: deque[tuple[Frame, Frame]] = deque(maxlen=None if whole_run else _KEPT)
        self._previous: Frame | None = None
        self._seen, self._least = 0, 1 if whole_run else 5
        self._stride, self._right = 1, 0

    def add(self, rows: Iterable[Row]) -> None:
        for row in rows:
            if self._right < _RIGHT_IN_A_ROW:
                errors, limit = row.errors, row.thresholds["adds_m"] / 4
                is_right = errors["adds_m"] < limit and errors["rotation_deg"] < 5
                self._right = self._right + 1 if is_right else 0
            if self._seen % self._stride == 0:
                self._pairs.append((self._previous or row.frame, row.frame))
                if len(self._pairs) > 2 * _KEPT:
                    self._pairs = deque(list(self._pairs)[::2])
                    self._stride *= 2
            self._previous = row.frame
            self._seen += 1

    def findings(self, scorer: Scorer) -> Iterator[tuple[str, str]]:
        """A code and a sentence for each pattern found."""
        if len(self._pairs) < self._least:
            return
        threshold, settings = scorer.threshold_m, scorer.settings
        truths = stacks.matrices(stacks.of([frame.sight.truth for _, frame in self._pairs]))
        estimates = stacks.matrices(stacks.of([frame.estimate for _, frame in self._pairs]))
        estimates = _nearest_equivalents(truths, estimates, scorer.model.symmetry)
        if units := _units(truths, estimates, settings):
            yield "units", units
        elif order := _quaternion_order(
            [frame for _, frame in self._pairs], truths, estimates, scorer
        ):
            yield "quaternion_order", order
        elif len(self._pairs) >= _NEEDED:
            if lag := self._lag(estimates[:, :3, 3] - truths[:, :3, 3], threshold):
                yield lag
            elif self._right < _RIGHT_IN_A_ROW and (
                offset := _constant_offset(truths, estimates, threshold)
            ):
                yield "constant_offset", offset

    def _lag(self, errors: Floats, threshold: float) -> tuple[str, str] | None:
        seconds = np.array([(frame.stamp - before.stamp) / SECOND for before, frame in self._pairs])
        before, after = (stacks.of([pair[k].sight.truth for pair in self._pairs]) for k in (0, 1))
        steps = (after - before)[:, :3]
        sizes = lengths(errors)
        usable = (seconds > 0) & (seconds < 0.5) & (sizes <= np.quantile(sizes, 0.9))
        if usable.sum() < _NEEDED / 2:
            return None
        velocities = steps[usable] / seconds[usable, None]
        velocities -= velocities.mean(axis=0)
        errors = errors[usable] - errors[usable].mean(axis=0)
        first = self._pairs[0][1].stamp
        times = np.array([(frame.stamp - first) / SECOND for _, frame in self._pairs])[usable]
        if drift := _drift(times, velocities, errors, threshold):
            return "time_drift", drift
        lag = np.sum(velocities * errors) / max(np.sum(velocities**2), 1e-12)
        explained = lag**2 * np.sum(velocities**2)
        if explained < 0.6 * np.sum(errors**2) or explained / len(errors) < (threshold / 10) ** 2:
            return None
        return "time_offset", (
            f"The error grows with the object's speed, as if the stamps were {abs(lag) * 1e3:.0f} "
            f"ms {'late' if lag < 0 else 'early'}. {_CALIBRATE} `time_offset`."
        )


def _drift(times: Floats, velocities: Floats, errors: Floats, threshold: float) -> str | None:
    """The part of the error that lies along the motion changes steadily with time."""
    span = float(np.ptp(times))
    is_one_take = np.diff(np.sort(times)).max(initial=0) < span / 4  # others differ in more ways
    if span < _SHORTEST_DRIFT or not is_one_take:
        return None
    causes = np.column_stack(
        [velocities.ravel(), (velocities * (times - times.mean())[:, None]).ravel()]
    )
    covariance = np.linalg.pinv(causes.T @ causes)
    _, drift = found = covariance @ causes.T @ errors.ravel()
    deviation = np.std(errors.ravel() - causes @ found) * np.sqrt(covariance[1, 1])
    speed = np.sqrt(np.mean(lengths(velocities) ** 2))
    if not (8 * deviation < abs(drift) < 0.002 and abs(drift) * span * speed > threshold / 10):
        return None
    return (
        f"The two clocks seem to drift apart, by {abs(drift) * 1e6:.0f} ppm or "
        f"{abs(drift) * span * 1e3:.0f} ms in all. {_CALIBRATE} `time_drift`, or synchronise them."
    )


def _units(truths: Floats, estimates: Floats, settings: Settings) -> str | None:
    true, estimated = (float(np.median(lengths(each[:, :3, 3]))) for each in (truths, estimates))
    far, near = max(true, estimated), min(true, estimated)
    if far >= 10 and far >= 30 * near:
        side = "ground_truth" if true > estimated else "estimate"
        unit = "mm" if far > 300 * near else "cm"
        if getattr(settings, f"{side}_units") != "m":
            return (
                f"The {side.replace('_', ' ')} seems to be in {_IN_WORDS[unit]}: it puts the "
                f"object {far:.0f} away where the other stream says {near:.3g}. Set "
                f"`{side}_units` to {unit}."
            )
    shift = float(np.median(lengths(estimates[:, :3, 3] - truths[:, :3, 3])))
    is_open = settings.estimate_units == settings.ground_truth_units == AUTO
    if is_open and near >= 10 and shift > 0.05:
        unit = "mm" if near > 250 else "cm"
        return (
            f"Both streams seem to be in {_IN_WORDS[unit]}: they put the object {near:.0f} away, "
            f"and differ by {shift:.3g}. Set `estimate_units` and `ground_truth_units` to {unit}, "
            "or to m if that is right."
        )
    return None


def _nearest_equivalents(truths: Floats, estimates: Floats, symmetry: Symmetry) -> Floats:
    """Of each estimate, to its truth."""
    turns = (estimates[:, :3, :3].swapaxes(1, 2) @ truths[:, :3, :3]).reshape(-1, 9)
    nearest = (turns @ symmetry.transforms[:, :3, :3].reshape(-1, 9).T).argmax(axis=1)
    return np.asarray(estimates @ symmetry.transforms[nearest])


def _quaternion_order(
    frames: list[Frame], truths: Floats, estimates: Floats, scorer: Scorer
) -> str | None:
    if (angle := np.median(angle_between(estimates, truths))) < np.radians(10):
        return None
    settings = scorer.settings
    camera = (None if settings.camera_pose else settings.camera_offset) or IDENTITY
    for side, poses, before, after, others in (
        (
            "ground_truth",
            [f.sight.truth for f in frames],
            camera,
            settings.object_offset,
            estimates,
        ),
        ("estimate", [f.estimate for f in frames], IDENTITY, settings.estimate_offset, truths),
    ):
        as_read = (compose(compose(before, pose), relative(after, IDENTITY)) for pose in poses)
        reordered = matrices((x, y, z, a, b, c, w) for x, y, z, w, a, b, c in as_read)
        reordered = inverse(matrix(before)) @ reordered @ matrix(after)
        left = np.median(scorer.model.symmetry.rotation_errors(reordered, others))
        if left < min(0.2 * angle, np.radians(10)):
            return (
                f"w seems to come first in the quaternions of `{side}`: read so, the rotation "
                f"error of {np.degrees(angle):.0f}° goes away. For a table, set `{side}_columns`, "
                "as in `stamp x y z qw qx qy qz`."
            )
    return None


def _constant_offset(truths: Floats, estimates: Floats, threshold: float) -> str | None:
    inverses = inverse(truths)
    places = (
        ("body", "object_offset", inverses @ estimates),
        ("camera", "camera_offset", estimates @ inverses),
    )
    shift = np.median(lengths(estimates[:, :3, 3] - truths[:, :3, 3]))
    angle = np.median(angle_between(estimates, truths))
    for frame, setting, offsets in places:
        offset = np.median(offsets, axis=0)
        corrected = truths @ offset if frame == "body" else offset @ truths
        shift_left = np.quantile(lengths(estimates[:, :3, 3] - corrected[:, :3, 3]), 0.75)
        angle_left = np.quantile(angle_between(estimates, corrected), 0.75)
        shifted = shift > threshold / 2 and shift_left < 0.4 * shift
        turned = angle > np.radians(10) and angle_left < 0.3 * angle
        if turned or (shifted and not _is_of_scale(truths, estimates, corrected)):
            return (
                f"The error, {shift * 1e3:.0f} mm and {np.degrees(angle):.0f}°, hardly varies in "
                f"the {frame}'s frame, as if the set-up were not aligned. {_CALIBRATE} `{setting}`."
            )
    return None


def _is_of_scale(truths: Floats, estimates: Floats, corrected: Floats) -> bool:
    """Whether the error grows with the distance, as from a wrong size of tag or focal length."""
    places, errors = truths[:, :3, 3], (estimates - truths)[:, :3, 3]
    by_offset = np.median(lengths((estimates - corrected)[:, :3, 3]))
    is_usual = lengths(errors) <= np.quantile(lengths(errors), 0.75)
    scale = (places * errors)[is_usual].sum(axis=0) / ((places**2)[is_usual].sum(axis=0) + 1e-12)
    return bool(np.median(lengths(errors - scale * places)) < 0.97 * by_offset)
