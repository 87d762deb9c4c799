"""Finds the moment at which the set-up changed: one value fits before it, and another after."""

import math
from typing import NamedTuple

import numpy as np

from ros_adds.calibration.fit import PLACES, Fit, evened, linearised
from ros_adds.geometry.matrices import Floats, lengths

_FRAMES, _FEWEST = 300, 15
_SPLITS = np.linspace(0.1, 0.9, 9)
_GAIN = 1.5  # by which a step must shrink the errors on one side; real rigs give up to 1.2
_WHITE_MISFIT = 2.4  # the median length of six independent errors, in their median steps
_HARMLESS = (0.002, np.radians(1.5))
_CAUSES = {
    "camera_offset": "the camera was bumped",
    "object_offset": "the markers slipped",
    "time_offset": "a clock stepped",
}


class _Step(NamedTuple):
    setting: str
    before: Floats  # each frame's residuals with the value from before the step
    size: Floats  # what the step does to each frame's residuals

    def residuals(self, split: int) -> Floats:
        return np.concatenate([self.before[:split], (self.before + self.size)[split:]])

    @property
    def costs(self) -> Floats:
        """With the step before each frame."""
        before, after = (np.log1p(lengths(r) ** 2) for r in (self.before, self.before + self.size))
        gains = before - after
        return np.asarray(after.sum() + np.cumsum(gains) - gains)


def change_in(fit: Fit) -> str | None:
    """A refusal, if it changed. Outliers count, since they may be all that came after it."""
    problem = fit.problem
    frames = problem.covered(problem.estimates, fit.solution).thinned(_FRAMES)
    if len(frames) < 3 * _FEWEST:
        return None
    residuals, jacobian = linearised(fit, frames)
    noise = evened(np.median(np.abs(np.diff(residuals, axis=0)), axis=0) + 1e-5)
    residuals, jacobian = residuals / noise, jacobian / noise[:, None]

    def cost(step: _Step) -> float:
        return float(step.costs.min())

    settings = [name for name in _CAUSES if problem.has_clock or name != "time_offset"]
    splits = (_SPLITS * len(frames)).astype(int).tolist()
    rough = min((_step(residuals, jacobian, s, k) for s in settings for k in splits), key=cost)
    split = int(rough.costs.argmin())
    if not _FEWEST <= split <= len(frames) - _FEWEST:
        return None
    step = min((_step(residuals, jacobian, s, split) for s in settings), key=cost)
    steady, stepped = residuals + jacobian @ _robustly(residuals, jacobian), step.residuals(split)

    def on_each_side(values: Floats) -> Floats:
        return np.array([np.median(side, axis=0) for side in np.split(lengths(values), [split])])

    # An estimator that is lost fits no value, so the worse side with the step is the measure.
    left = on_each_side(stepped).max() + 0.1
    gain = on_each_side(steady).max() / left
    harm = on_each_side(((steady - stepped) * noise).reshape(-1, 2, 3))
    if gain < _least_gain(min(split, len(frames) - split), left) or (harm < _HARMLESS).all():
        return None
    size = on_each_side((step.size * noise).reshape(-1, 2, 3))[1]
    when = problem.recording_times(frames, fit.solution)[split]
    moment = f"{when:.1f} s" if problem.has_clock else f"frame {when:.0f}"
    return (
        f"The set-up changed at {moment}: from then on {problem.name} is seen {size[0] * 1e3:.0f} "
        f"mm and {np.degrees(size[1]):.1f}° elsewhere, as if {_CAUSES[step.setting]}. Fasten the "
        f"camera and the markers and record again, or calibrate the later part with --start "
        f"{when + 1:.0f}. If it is the estimator that got stuck, use --end {when - 1:.0f}."
    )


def _least_gain(frames: int, misfit: float) -> float:
    """Errors that persist leave a short side few independent frames, which may stray by chance."""
    alike = max(2 * (misfit / _WHITE_MISFIT) ** 2 - 1, 1)  # frames in a row
    return max(_GAIN, 1 + _GAIN / math.sqrt(max(frames / alike, 1)))


def _step(residuals: Floats, jacobian: Floats, setting: str, split: int) -> _Step:
    own, common = jacobian[:, :, PLACES[setting]], jacobian.shape[2]
    is_after = np.arange(len(own))[:, None, None] >= split
    values = _robustly(residuals, np.concatenate([jacobian, own * is_after], axis=2))
    before, size = residuals + jacobian @ values[:common], own @ values[common:]
    return _Step(setting, before, size)


def _robustly(residuals: Floats, jacobian: Floats) -> Floats:
    """The values that make the sum of the frames' misfits least."""
    rows, values = jacobian.reshape(residuals.size, -1), np.zeros(jacobian.shape[2])
    for _ in range(6):
        misfits = lengths(residuals + (rows @ values).reshape(-1, 6))
        weighted = rows.T / np.maximum(misfits, 1).repeat(6)
        normal = weighted @ rows
        normal += np.diag(1e-9 * np.diag(normal) + 1e-9)
        values = -np.linalg.solve(normal, weighted @ residuals.ravel())
    return values
