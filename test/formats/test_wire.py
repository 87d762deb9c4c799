"""The readers that go straight to a message's bytes."""

import numpy as np
import pytest

from rig import messages as m
from ros_adds.formats.bags.decoding import known_types
from ros_adds.formats.messages.readers import reader_for
from ros_adds.formats.messages.wire import FROM_BYTES


@pytest.mark.parametrize("little_endian", [True, False], ids=["little", "big"])
def test_reading_bytes_equals_reading_attributes(little_endian):
    rng = np.random.default_rng(2)
    for _ in range(100):
        names = ["/é"[: rng.integers(3)] + "x" * rng.integers(12) for _ in range(5)]
        stamp, pose = int(rng.integers(-(10**18), 2 * 10**18)), rng.normal(size=7)
        links = [m.link(stamp + k, names[k], names[k + 1], pose) for k in range(rng.integers(4))]
        for type_name, fields in (m.pose_stamped(stamp, pose, names[0]), m.tf(*links)):
            data = m.serialised(type_name, fields, little_endian)
            by_attribute = reader_for(type_name).read(
                known_types().deserialize_cdr(data, type_name)
            )
            assert FROM_BYTES[type_name](data) == by_attribute
