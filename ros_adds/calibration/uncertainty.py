"""Deviations, from how the answer changes when a stretch of the recording is left out."""

import numpy as np

from ros_adds.geometry.matrices import Floats

_STRETCHES = (6, 15)  # long ones see slow errors, and short ones are a steadier measure
_MARGIN = 1.15  # since so few stretches give only a rough value
_LEFT_OUT = 0.9  # of a stretch, since one may hold all the motion


def deviations(jacobian: Floats, residuals: Floats, times: Floats) -> Floats:
    """A jackknife, and at least the textbook value. Each row has a time."""
    sizes = np.linalg.norm(jacobian, axis=0) + 1e-9
    scaled = jacobian / sizes
    information = scaled.T @ scaled + 1e-13 * np.eye(len(sizes))  # the undetermined comes out huge
    variances = [np.abs(np.diag(np.linalg.inv(information)))]
    for count in _STRETCHES:
        changes = [
            np.linalg.solve(information - _LEFT_OUT * own.T @ own, own.T @ residuals[rows])
            for rows in np.array_split(np.argsort(times, kind="stable"), count)
            for own in [scaled[rows]]
        ]
        variances.append(_MARGIN**2 * (count - 1) * np.var(changes, axis=0))
    return np.asarray(np.sqrt(np.max(variances, axis=0)) / sizes)
