"""From a bag's records to messages."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ros_adds.errors import InputError
from ros_adds.formats.bags.storage import ZSTD_MAGIC, Channel, Record, Records, decompress
from ros_adds.formats.messages.alike import large_groups, read_alike
from ros_adds.formats.messages.readers import carries, reader_for
from ros_adds.streams.batches import Batch, PoseTable
from ros_adds.streams.messages import Origin

ReaderOf = Callable[[Channel], Callable[[bytes], Any]]  # gives what reads its messages


def usual_reader(channel: Channel) -> Callable[[bytes], Any]:
    return reader_for(channel.type).read


class Decoder(NamedTuple):
    file: Path
    channels: Mapping[int, Channel]
    reader: ReaderOf
    damage: dict[str, str]  # which takes each topic whose messages cannot all be read

    def messages(self, records: Records) -> Iterator[tuple[str, Any, int]]:
        """Topic, message and record time."""
        return filter(None, self._each(records.each()))

    def batch(self, records: Records) -> Batch:
        tables, turns = list[tuple[Origin, PoseTable]](), np.zeros(len(records.times), int)
        data = np.frombuffer(records.data, np.uint8)
        for group in large_groups(records.lengths << 32 | records.numbers):
            if not carries((channel := self.channels[records.numbers[group[0]]]).type):
                continue
            rows = sliding_window_view(data, records.lengths[group[0]])[records.starts[group]]
            for places, columns in read_alike(self.reader(channel), rows):
                tables.append(
                    (channel.topic, PoseTable(columns, records.times[group[places]].tolist()))
                )
                turns[group[places]] = len(tables)
        others = np.flatnonzero(turns == 0)
        singles = list(self._each(records.each(others)))
        turns = np.delete(turns, others[[each is None for each in singles]])
        return Batch(list(filter(None, singles)), tables, turns.tolist())

    def _each(self, records: Iterator[Record]) -> Iterator[tuple[str, Any, int] | None]:
        """None for one that is not valid."""
        reader = cache(lambda number: self.reader(self.channels[number]))
        for number, time, data in records:
            channel, found = self.channels[number], None
            try:
                plain = decompress("zstd", data) if data.startswith(ZSTD_MAGIC) else data
                found = channel.topic, reader(number)(plain), time
            except InputError as error:
                raise InputError(f"{channel.topic} in {self.file}: {error}") from error
            except Exception as error:  # the other messages are still read
                self.damage[channel.topic] = (
                    f"Messages on {channel.topic} in {self.file} are not valid {channel.type_name} "
                    f"({error!s:.100})."
                )
            yield found
