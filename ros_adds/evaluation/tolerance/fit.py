"""The ellipsoid of errors at whose edge a grasp works with a given probability."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from ros_adds.evaluation.tolerance.grasps import Flags, Grasps
from ros_adds.geometry.matrices import Floats, lengths
from ros_adds.metrics.tolerance import tolerance_errors

REACH = 3  # a width is at most this many times the largest error that a grasp survived
# The priors' deviations. The centre is in the units of `_units`, and the rest are logarithms.
_CENTRE, _SHAPE, _SIZE, _STEEPNESS = 0.4, 0.6, 2.0, 0.7
_USUAL_STEEPNESS = 12.0
_NARROWEST = np.repeat([1e-4, 0.05], 3)  # metres and degrees
_FREE_WIDTH = 10.0  # degrees, so that the steps of a continuous symmetry do not count


class Tolerance(NamedTuple):
    widths: Floats
    centre: Floats
    is_cut: Flags  # for each width, whether it ends where the trials do, and not at failures
    steepness: float | None  # of the log odds against log grasp_error; None without a failure

    def errors(self, grasps: Grasps) -> Floats:
        return tolerance_errors(grasps.offsets, self.widths.tolist(), self.centre.tolist())

    def accepts(self, grasps: Grasps) -> Flags:
        return grasps.correct & (self.errors(grasps) < 1)

    def nearest(self, grasps: Grasps) -> Floats:
        """Kx6: the errors against the equivalent poses that count."""
        return _nearest(grasps.offsets, self.centre, self.widths)


def fit_tolerance(grasps: Grasps, success: float) -> Tolerance:
    """At least one of the grasps must have worked."""
    units = _units(grasps.diameter)
    narrowest = np.where(grasps.is_free, _FREE_WIDTH, _NARROWEST)
    if grasps.worked.all():
        return _around(_nearest(grasps.offsets, np.zeros(6), units), narrowest)
    start = np.append(np.zeros(12), math.log(_USUAL_STEEPNESS))
    given = (grasps.offsets / units, grasps.worked)
    found = minimize(_cost, start, given, "L-BFGS-B", jac=True, bounds=[(-8, 8)] * 13).x
    centre, steepness = found[6:12] * units, math.exp(found[12])
    widths = np.exp(found[:6] - logit(success) / steepness) * units
    # The prior alone would make a direction that was never varied as wide as the others.
    survived = _nearest(grasps.offsets[grasps.worked], centre, widths)
    widest = np.maximum(REACH * np.abs(survived - centre).max(axis=0), narrowest)
    is_cut = (widths > widest) & ~grasps.is_free
    return Tolerance(widths.clip(narrowest, widest), centre, is_cut, steepness)


def _units(diameter: float) -> Floats:
    """A tenth of the diameter weighs as much as 0.2 rad."""
    return np.repeat([0.1 * diameter, math.degrees(0.2)], 3)


def _nearest(offsets: Floats, centre: Floats, widths: Floats) -> Floats:
    least = lengths((offsets - centre) / widths).argmin(axis=1)
    return np.asarray(offsets[np.arange(len(offsets)), least])


def _around(errors: Floats, narrowest: Floats) -> Tolerance:
    """Shaped like the errors' scatter, and just large enough to hold them."""
    centre = errors.mean(axis=0)
    shape = np.maximum(errors.std(axis=0), 1e-9)
    widths = shape * 1.01 * lengths((errors - centre) / shape).max()
    return Tolerance(np.maximum(widths, narrowest), centre, np.ones(6, bool), None)


def _cost(values: Floats, offsets: Floats, worked: Flags) -> tuple[float, Floats]:
    """The negative log posterior and its gradient. These widths are those of even odds."""
    logs, centre, steepness = values[:6], values[6:12], math.exp(values[12])
    widths = np.exp(logs)
    scaled = (_nearest(offsets, centre, widths) - centre) / widths
    squared = (scaled**2).sum(axis=1) + 1e-6  # an error of zero has no logarithm
    odds = -steepness / 2 * np.log(squared)
    surplus = expit(odds) - worked
    pull = steepness * surplus / squared
    gradient = np.concatenate([pull @ scaled**2, pull @ scaled / widths, [surplus @ odds]])
    size, unusual = logs.mean(), values[12] - math.log(_USUAL_STEEPNESS)
    prior = np.concatenate(
        [
            (logs - size) / _SHAPE**2 + size / 6 / _SIZE**2,
            centre / _CENTRE**2,
            [unusual / _STEEPNESS**2],
        ]
    )
    penalty = prior @ np.append(values[:12], unusual) / 2  # as the prior is quadratic
    return float((np.logaddexp(0, odds) - worked * odds).sum() + penalty), gradient + prior
