"""Poses that pass ADD-S and must or must not be grasped on. Times are seconds from 0 to 4."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rig.geometry import seven, transform

PLACE = transform((0.1, 0.2, 0.8), (0.3, 0.2, 0.1))
EVENT, END = 2.0, 4.0
_NOISE = np.random.default_rng(0)


def noisy(matrix, metres=1e-4):
    return seven(matrix @ transform(*_NOISE.normal(0, metres, (2, 3))))


def resting(_time):
    return noisy(PLACE)


def shifted(metres):
    return transform((metres, 0, 0)) @ PLACE


def carried(time):
    return noisy(shifted(0.3 * max(time - EVENT, 0)))


def knocked(time):
    return noisy(shifted(0.3 * np.clip((time - EVENT) / 0.1, 0, 1)))


def rounded(_time):
    return tuple(np.round(noisy(PLACE), 4).tolist())


class Case(NamedTuple):
    """Estimates stamped before `good_until` are to be verified, and those after `bad_from` not."""

    truth: Callable | str
    estimate: Callable
    good_until: float
    bad_from: float
    reason: str = ""
    model: str = "ycb_mug"
    latency: float = 0.05
    truth_latency: float = 0.0
    settings: tuple = ()


ALL, NONE = {"good_until": END, "bad_from": END}, {"good_until": 0, "bad_from": -1}
_FIXED, _LOST = " ".join(map(str, seven(PLACE))), rounded(0)
_SIMULATED = (("drop_repeats", False),)
CASES = {
    "resting": Case(resting, resting, **ALL),
    "turned": Case(
        resting,
        lambda _: noisy(PLACE @ transform(rotvec=(0, 0, np.radians(174)))),
        **NONE,
        reason="turned by 174°",
    ),
    "spun_bowl": Case(
        resting, lambda _: noisy(PLACE @ transform(rotvec=(0, 0, 2))), **ALL, model="round_bowl"
    ),
    "carried": Case(carried, carried, 1.4, 1.6, "has moved by 1", latency=0.5),
    "carried_and_predicted": Case(
        carried, carried, **ALL, latency=0.5, settings=(("verify_at", "stamp"),)
    ),
    "carried_and_tracked_late": Case(
        carried, carried, 1.95, 2.1, "may be moving", truth_latency=0.3
    ),
    "knocked": Case(knocked, resting, 1.4, 1.6, "has moved by 30", latency=0.5),
    "frozen_from_the_start": Case(lambda _: seven(PLACE), resting, **NONE, reason="may have lost"),
    "simulated": Case(lambda _: seven(PLACE), resting, **ALL, settings=_SIMULATED),
    "rounded_and_lost": Case(
        lambda time: rounded(time) if time < EVENT else _LOST, resting, 1.9, 2.1, "may have lost"
    ),
    "fixed": Case(_FIXED, resting, **ALL),
    "fixed_and_stuck": Case(
        _FIXED, lambda t: resting(t) if t < EVENT else seven(PLACE), 1.9, 2.01, "estimator repeats"
    ),
    "fixed_and_simulated": Case(_FIXED, lambda _: seven(PLACE), **ALL, settings=_SIMULATED),
    "both_late": Case(
        resting, resting, **NONE, reason="set clock_difference to 3.", latency=3.05, truth_latency=3
    ),
    "known_clock_difference": Case(
        resting, resting, **ALL, latency=3.05, truth_latency=3, settings=(("clock_difference", 3),)
    ),
}
FRAMES, SAMPLES = np.arange(10, 20 * END) / 20 + 0.003, np.arange(100 * (END + 0.7)) / 100


def points_of(case, data):
    if case.model != "round_bowl":
        return np.loadtxt(data / "models" / f"{case.model}.xyz")
    around, down = (
        each.ravel() for each in np.meshgrid(np.arange(80) / 40 * np.pi, np.arange(25) / 16)
    )
    return 0.08 * np.c_[np.cos(around) * np.cos(down), np.sin(around) * np.cos(down), -np.sin(down)]


def misjudged(case, verified):
    """The stamps that were wrongly held back, and those that were wrongly verified."""
    seen = np.isin(FRAMES.round(3), np.round(verified, 3))
    return (
        FRAMES[~seen & (case.good_until > FRAMES)].tolist(),
        FRAMES[seen & (case.bad_from < FRAMES)].tolist(),
    )
