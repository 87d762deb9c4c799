"""All that one recording tells."""

from typing import NamedTuple

from ros_adds.calibration.solve import Calibration


class LabCalibration(NamedTuple):
    cameras: list[Calibration]
    failures: dict[str, str]  # why an object is not among them
    damage: list[str]
    is_check: bool  # all values were given, and were found anew
