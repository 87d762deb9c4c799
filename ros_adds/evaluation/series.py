"""One object's judged frames in one recording, as far as a comparison needs them."""

from typing import NamedTuple

from ros_adds.geometry.matrices import Floats


class Series(NamedTuple):
    times: Floats  # only their order matters
    values: Floats  # from 0 to 1: whether each is correct, or its share of the AUC
