"""Writes bags with other people's writers: mcap's and rosbags'."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest
from rosbags import rosbag1, rosbag2

from rig.messages import build, ros1_types, serialised
from ros_adds.formats.messages.structure import known_types

mcap = pytest.importorskip("mcap.writer")  # it has no rosdep key, so `colcon test` may lack it


def write_mcap(path, sent, compression="NONE", **options):
    """`sent` may hold bytes in place of a message's fields."""
    with path.open("wb") as file:
        writer = mcap.Writer(file, compression=mcap.CompressionType[compression], **options)
        writer.start("ros2")
        channels = {}
        for arrival, topic, type_name, fields in sent:
            if topic not in channels:
                definition, _ = known_types().generate_msgdef(type_name, ros_version=2)
                schema = writer.register_schema(type_name, "ros2msg", definition.encode())
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            data = serialised(type_name, fields)
            writer.add_message(channels[topic], arrival, data, arrival)
        writer.finish()
    return path


def write_folder(path, sent, storage="SQLITE3", compression=None):
    writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
    if compression:
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    _write(writer, known_types(), sent, serialised)
    return path


def write_humble(path, sent):
    """SQLite with no message definitions."""
    (file,) = write_folder(path, sent).glob("*.db3")
    with closing(sqlite3.connect(file)) as database:
        database.execute("DROP TABLE message_definitions")
    return path


def write_ros1(path, sent, compression=None, chunk=20_000):
    writer, store = rosbag1.Writer(path), ros1_types()
    writer.chunk_threshold = chunk
    if compression:
        writer.set_compression(writer.CompressionFormat[compression])
    _write(writer, store, sent, lambda name, f: store.serialize_ros1(build(store, name, f), name))
    return path


def storage_file(path):
    return path if path.is_file() else next(p for p in path.iterdir() if p.suffix != ".yaml")


def damaged_in_turn(path, times=40):
    """Overwrites six bytes of the bag at random, other ones in each turn."""
    file, rng = storage_file(path), np.random.default_rng(1)
    content = np.frombuffer(file.read_bytes(), np.uint8)
    for turn in range(times):
        damaged = content.copy()
        damaged[rng.integers(len(content), size=6)] = rng.integers(256, size=6)
        file.write_bytes(damaged.tobytes())
        yield turn


def _write(writer, store, sent, serialise):
    with writer:
        connections = {}
        for arrival, topic, type_name, fields in sent:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, type_name, typestore=store)
            writer.write(connections[topic], arrival, serialise(type_name, fields))


WRITERS = {
    "mcap": lambda at, sent: write_mcap(at / "a.mcap", sent, chunk_size=20_000, enable_crcs=False),
    "mcap with checksums": lambda at, sent: write_mcap(at / "a.mcap", sent, chunk_size=20_000),
    "mcap zstd": lambda at, sent: write_mcap(at / "a.mcap", sent, "ZSTD", chunk_size=20_000),
    "mcap lz4": lambda at, sent: write_mcap(at / "a.mcap", sent, "LZ4", chunk_size=20_000),
    "mcap unchunked": lambda at, sent: write_mcap(at / "a.mcap", sent, use_chunking=False),
    "mcap folder": lambda at, sent: write_folder(at / "bag", sent, "MCAP"),
    "sqlite": lambda at, sent: write_folder(at / "bag", sent),
    "sqlite zstd file": lambda at, sent: write_folder(at / "bag", sent, compression="FILE"),
    "sqlite zstd messages": lambda at, sent: write_folder(at / "bag", sent, compression="MESSAGE"),
    "ros1": lambda at, sent: write_ros1(at / "a.bag", sent),
    "ros1 bz2": lambda at, sent: write_ros1(at / "a.bag", sent, "BZ2"),
    "ros1 lz4": lambda at, sent: write_ros1(at / "a.bag", sent, "LZ4"),
}
