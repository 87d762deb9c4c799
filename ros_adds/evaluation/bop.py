"""The BOP challenge's scoring of 6D localisation (Hodaň et al. 2020), in metres."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ros_adds.evaluation.rows import Frame, Row, Sight, Status
from ros_adds.evaluation.totals import Totals
from ros_adds.geometry.matrices import Floats, lengths, pose_of
from ros_adds.metrics.model import PointModel
from ros_adds.metrics.table import METRICS, Grasp, Needs, Pairs
from ros_adds.metrics.vsd import VSD_TAU
from ros_adds.settings.schema import Settings
from ros_adds.timing import SEGMENT

STEPS = np.arange(1, 11) * 0.05  # of the diameter for MSSD and τ, and of the pixels for VSD
_PIXEL_STEPS = np.arange(1, 11) * 5.0
BOP_METRICS = ("add", "mssd", "mspd", "vsd")  # beside ADD-S
_PASS = 0.1  # of the diameter, for ADD(-S)


@dataclass
class Case:
    """One object in one image: its target instances, and the estimates by falling score."""

    scene: int
    image: int
    truths: Floats
    estimates: Floats
    K: Floats
    width: int
    depth: NDArray[Any] | None


class ObjectScore:
    """ADD(-S) is ADD-S for an object that `takes_adds`, and ADD for any other."""

    def __init__(
        self, name: str, model: PointModel, vsd_tolerance: float, takes_adds: bool
    ) -> None:
        self.name, self.model, self._vsd_tolerance = name, model, vsd_tolerance
        self.metric = "adds" if takes_adds else "add"
        self.threshold = _PASS * model.diameter
        self.thresholds = {"adds": self.threshold, "add": self.threshold}
        self._metrics = [METRICS[name](model, Settings()) for name in BOP_METRICS]
        self._grasp = Grasp(model, Settings())
        self.totals = Totals()
        # Targets, and matches at each threshold of each average recall.
        self.tally: Counter[str] = Counter()

    def judge(self, case: Case) -> list[Row]:
        """A row for each target, and for each estimate beyond the number of targets."""
        count = len(case.truths)
        estimates = case.estimates[:count]
        errors, vsd_by_tau = self._errors(case, estimates)
        tally, diameter = self.tally, self.model.diameter
        tally["targets"] += count
        for index, (step, pixels) in enumerate(zip(STEPS, _PIXEL_STEPS, strict=True)):
            tally[f"mssd {index}"] += len(greedy(errors["mssd_m"], step * diameter))
            tally[f"mspd {index}"] += len(greedy(errors["mspd_px"], pixels))
        if vsd_by_tau is not None:
            for index, (each, step) in enumerate(product(vsd_by_tau, STEPS)):
                tally[f"vsd {index}"] += len(greedy(each, step))
        elif len(estimates):
            tally["without_depth"] += 1
        rows = list(self._rows(case, estimates, errors))
        self.totals.add(rows)
        return rows

    def _errors(self, case: Case, estimates: Floats) -> tuple[dict[str, Floats], Floats | None]:
        """Tables of estimates by targets: for each column, and VSD for each τ."""
        model, shape = self.model, (len(estimates), len(case.truths))
        truths, found = np.tile(case.truths, (shape[0], 1, 1)), estimates.repeat(shape[1], axis=0)
        pairs = Pairs(truths, found, case.K, case.width)
        errors = {
            "adds_m": model.adds(pairs.truths, pairs.estimates),
            "translation_m": lengths(truths[:, :3, 3] - found[:, :3, 3]),
            "rotation_deg": model.rotation_error(pairs.truths, pairs.estimates),
        }
        for metric in self._metrics:
            if metric.needs < Needs.DEPTH:
                errors[metric.column] = metric.errors(pairs)
        by_tau = None
        if case.depth is not None:
            taus = np.append(STEPS * model.diameter, VSD_TAU)
            vsd = np.asarray(
                model.vsd(truths, found, case.K, case.depth, taus, self._vsd_tolerance)
            )
            errors["vsd"], by_tau = vsd[:, -1], vsd[:, :-1].T.reshape(len(STEPS), *shape)
        return {column: values.reshape(shape) for column, values in errors.items()}, by_tau

    def _rows(self, case: Case, estimates: Floats, errors: dict[str, Floats]) -> Iterator[Row]:
        deciding = errors[f"{self.metric}_m"]
        # Estimates that pass take their targets first, as in BOP; the others take what is left.
        matched = greedy(deciding, np.inf, greedy(deciding, self.threshold))
        thresholds = {f"{metric}_m": value for metric, value in self.thresholds.items()}
        head = self.name, case.scene * SEGMENT + case.image, case.image  # a scene is a segment
        for target, truth in enumerate(case.truths):
            sight = Sight(truth=pose_of(truth))
            if (found := matched.get(target)) is None:
                yield Row(Frame(*head, Status.MISSED, sight=sight), thresholds=thresholds)
                continue
            frame = Frame(*head, Status.SCORED, sight=sight, estimate=pose_of(estimates[found]))
            own = {column: float(table[found, target]) for column, table in errors.items()}
            own[Grasp.column] = float(self._grasp.errors(Pairs(truth[None], estimates[[found]]))[0])
            yield Row(frame, own, bool(deciding[found, target] < self.threshold), thresholds)
        for _ in case.estimates[len(estimates) :]:
            yield Row(Frame(*head, Status.UNMATCHED))


def greedy(errors: Floats, threshold: float, start: dict[int, int] | None = None) -> dict[int, int]:
    """Target to estimate: by falling score, each takes its best free target under the limit."""
    matched = dict(start or {})
    for estimate, own in enumerate(errors.tolist()):
        free = [(error, target) for target, error in enumerate(own) if target not in matched]
        if estimate not in matched.values() and free and min(free)[0] < threshold:
            matched[min(free)[1]] = estimate
    return matched


def average_recalls(tally: Counter[str]) -> dict[str, float | None]:
    def average(metric: str, thresholds: int) -> float:
        matches = np.array([tally[f"{metric} {index}"] for index in range(thresholds)])
        return float(np.mean(matches / max(tally["targets"], 1)))

    mssd, mspd = average("mssd", len(STEPS)), average("mspd", len(_PIXEL_STEPS))
    vsd = None if tally["without_depth"] else average("vsd", len(STEPS) ** 2)
    overall = None if vsd is None else (mssd + mspd + vsd) / 3
    return {"ar_mssd": mssd, "ar_mspd": mspd, "ar_vsd": vsd, "ar": overall}
