"""Tells which objects are instances of one class."""

from ros_adds.errors import InputError
from ros_adds.settings.config import Config
from ros_adds.streams.inputs import Inputs

_SHARED_SETTINGS = (
    "time_offset",
    "time_drift",
    "time_reference",
    "estimate_frame",
    "expected_rate",
    "max_latency",
    "miss_after",
)


def instance_groups(config: Config, inputs: Inputs) -> list[list[str]]:
    """Objects that share their estimates are instances, unless they share their truth too."""
    estimates = {name: inputs.source(s.estimate, "estimate") for name, s in config.objects.items()}
    truths = {n: inputs.source(s.ground_truth, "ground_truth") for n, s in config.objects.items()}
    groups: list[list[str]] = []
    for name, source in estimates.items():
        if source == truths[name]:
            raise InputError(f"estimate and ground_truth both lead to {source}. Name two sources.")
        for group in groups:
            if estimates[group[0]] == source and all(truths[n] != truths[name] for n in group):
                _check_alike(config, name, group[0])
                group.append(name)
                break
        else:
            groups.append([name])
    return groups


def _check_alike(config: Config, one: str, other: str) -> None:
    for setting in _SHARED_SETTINGS:
        if getattr(config.objects[one], setting) != getattr(config.objects[other], setting):
            raise InputError(
                f"'{one}' and '{other}' share their estimates, so `{setting}` must be the same for "
                "both."
            )
