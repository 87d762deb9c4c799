"""From a bag's records to messages."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ros_adds.errors import InputError
from ros_adds.formats.bags.storage import ZSTD_MAGIC, Channel, Record, decompress
from ros_adds.formats.messages.alike import large_groups, read_alike
from ros_adds.formats.messages.readers import carries, reader_for
from ros_adds.streams.batches import Batch, PoseTable

ReaderOf = Callable[[Channel], Callable[[bytes], Any]]  # gives what reads its messages


def usual_reader(channel: Channel) -> Callable[[bytes], Any]:
    return reader_for(channel.type).read


class Decoder:
    def __init__(self, bag: Path, damage: dict[str, str], reader: ReaderOf) -> None:
        """A topic whose messages cannot all be read is entered in `damage`."""
        self._bag, self._damage, self._reader = bag, damage, cache(reader)

    def read(self, file: Path, channel: Channel, data: bytes) -> Any:
        """None if it is not valid."""
        try:
            return self._reader(channel)(
                decompress("zstd", data) if data[:4] == ZSTD_MAGIC else data
            )
        except InputError as error:
            raise InputError(f"{channel.topic} in {self._bag}: {error}") from error
        except Exception as error:  # the other messages are still read
            self._damage[channel.topic] = (
                f"Messages on {channel.topic} in {file} are not valid {channel.type_name} "
                f"({error!s:.100})."
            )
            return None

    def batch(self, file: Path, records: Sequence[Record]) -> Batch:
        channels, times, contents = zip(*records, strict=True)
        batch, turns = Batch([], [], []), np.zeros(len(records), int)
        _, numbers = np.unique(np.fromiter(map(id, channels), int), return_inverse=True)
        for group in large_groups(np.fromiter(map(len, contents), int) * len(records) + numbers):
            if not carries((channel := channels[group[0]]).type):
                continue
            alike = [contents[k] for k in group.tolist()]
            for places, columns in read_alike(self._reader(channel), alike):
                arrivals = [times[k] for k in group[places].tolist()]
                batch.tables.append((channel.topic, PoseTable(columns, arrivals)))
                turns[group[places]] = len(batch.tables)
        for k in np.flatnonzero(turns == 0).tolist():
            if (message := self.read(file, channels[k], contents[k])) is None:
                turns[k] = -1
            else:
                batch.singles.append((channels[k].topic, message, times[k]))
        return batch._replace(turns=turns[turns >= 0].tolist())
