"""Containers as they really are."""

import resource
import shutil
import sqlite3
import struct
import subprocess
from bisect import bisect_right
from functools import cache
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np
import pytest

from rig import messages as m
from rig.bags import (
    WRITERS,
    damaged_in_turn,
    storage_file,
    write_folder,
    write_humble,
    write_mcap,
    write_ros1,
)
from rig.geometry import EPOCH, SECOND, pose_at
from rig.messages import POSE_TYPES, healthy, stream
from rig.results import COMMAND, Results, contents
from ros_adds import InputError
from ros_adds.formats.bags.bag import Bag
from ros_adds.streams.messages import CameraInfo, Detection, Poses

TOPICS = {"/estimate", "/ground_truth"}


class Reading(NamedTuple):
    messages: list
    damage: dict


def read(path, topics=TOPICS):
    with Bag(path) as bag:
        return Reading(list(bag.messages(topics)), bag.damage)


def read_or_none(path):
    try:
        return read(path)
    except InputError:
        return None


def stamp_of(sent):
    stamp = sent.fields["header"]["stamp"]
    return stamp["sec"] * SECOND + stamp["nanosec"]


def expected(sent):
    def message(stamp):
        return Poses(stamp, [Detection(name="", frame="world", stamp=stamp, pose=pose_at(stamp))])

    return [(each.topic, message(stamp_of(each)), each.arrival) for each in sent]


@pytest.mark.parametrize("container", WRITERS)
def test_a_whole_bag_gives_every_message(tmp_path, container):
    sent = healthy(5)
    assert read(WRITERS[container](tmp_path, sent)) == Reading(expected(sent), damage={})


def cut_everywhere(container, folder):
    """What a bag gives at each of many lengths. One that is refused has no reading."""
    sent, rng = healthy(5), np.random.default_rng(0)
    path = WRITERS[container](folder, sent)
    file = storage_file(path)
    content, readings, counts = file.read_bytes(), {}, {}
    size = len(content)
    lengths = [*range(0, 40, 7), *rng.integers(size, size=60), *range(4096, size, 8192)]
    for length in (*lengths, size - 9, size - 1):
        file.write_bytes(content[:length])
        if reading := read_or_none(path):
            readings[length] = reading
        counts[length] = len(reading.messages) if reading else 0
    return SimpleNamespace(content=content, sent=sent, readings=readings, counts=counts)


@pytest.fixture(scope="module")
def cut(tmp_path_factory):
    return cache(lambda container: cut_everywhere(container, tmp_path_factory.mktemp("cut")))


# A small file is one zstd block, which is whole or nothing.
READABLE_IN_PART = [name for name in WRITERS if name != "sqlite zstd file"]
UNCOMPRESSED = ["mcap", "mcap with checksums", "mcap unchunked", "mcap folder", "ros1"]


def message_ends(content, sent):
    """Where each message ends in an uncompressed file, found by its pose, which comes last."""
    end = 0
    for each in sent:
        pose = struct.pack("<7d", *pose_at(stamp_of(each)))
        end = content.index(pose, end) + len(pose)
        yield end


class TestABagCutAtAnyByte:
    @pytest.mark.parametrize("container", WRITERS)
    def test_the_cut_is_reported(self, cut, container):
        assert [length for length, each in cut(container).readings.items() if not each.damage] == []

    @pytest.mark.parametrize("container", WRITERS)
    def test_what_is_read_is_the_start_of_what_was_written(self, cut, container):
        everything = expected(cut(container).sent)
        for length, (messages, _) in cut(container).readings.items():
            assert messages == everything[: len(messages)], length

    @pytest.mark.parametrize("container", UNCOMPRESSED)
    def test_exactly_the_messages_before_the_cut_are_read(self, cut, container):
        bag = cut(container)
        ends = list(message_ends(bag.content, bag.sent))
        assert bag.counts == {length: bisect_right(ends, length) for length in bag.counts}

    @pytest.mark.parametrize("container", READABLE_IN_PART)
    def test_at_most_a_chunk_before_the_cut_is_lost(self, cut, container):
        """A chunk, or the tables that SQLite begins with, is under a third of these files."""
        bag = cut(container)
        for length, count in bag.counts.items():
            assert count / len(bag.sent) >= length / len(bag.content) - 1 / 3, length

    @pytest.mark.parametrize("container", READABLE_IN_PART)
    def test_the_last_byte_costs_at_most_a_page_of_sqlite(self, cut, container):
        bag = cut(container)
        per_page = 4096 // len(m.serialised(bag.sent[0].type_name, bag.sent[0].fields))
        assert bag.counts[len(bag.content) - 1] >= len(bag.sent) - per_page


def test_a_ros1_bag_that_is_cut_in_its_index_loses_no_message(tmp_path):
    path, counts = write_ros1(tmp_path / "a.bag", healthy(1)), set()
    content = path.read_bytes()
    for lost in range(1, 40):
        path.write_bytes(content[:-lost])
        counts.add(len(read(path).messages))
    assert counts == {len(healthy(1))}


@pytest.mark.parametrize("container", ["mcap with checksums", "mcap zstd", "mcap lz4"])
def test_with_checksums_random_damage_is_reported_or_harmless(tmp_path, container):
    path, everything = WRITERS[container](tmp_path, healthy(1)), expected(healthy(1))
    for turn in damaged_in_turn(path):
        if reading := read_or_none(path):
            due = everything[: len(reading.messages)] if reading.damage else everything
            assert reading.messages == due, turn


@pytest.fixture(scope="class")
def failed_checksum(folder):
    path = WRITERS["mcap with checksums"](folder, healthy(5))
    x = struct.pack("<d", pose_at(EPOCH + 4 * SECOND)[0])
    path.write_bytes(path.read_bytes().replace(x, bytes(8)))
    return read(path)


class TestAFailedChecksum:
    def test_it_is_damage(self, failed_checksum):
        assert "checksum" in str(failed_checksum.damage)

    def test_the_chunks_before_it_are_read(self, failed_checksum):
        # The damage is at 4 s, and a chunk holds under 1.5 s.
        count = max(len(failed_checksum.messages), len(healthy(2.5)))
        assert failed_checksum.messages == expected(healthy(5))[:count]


@pytest.fixture
def split(tmp_path):
    sent = healthy(1)
    for number in range(12):
        write_mcap(tmp_path / f"bag_{number}.mcap", sent[10 * number : 10 * number + 10])
    return tmp_path


def test_split_files_come_in_order(split):
    assert read(split) == Reading(expected(healthy(1)), damage={})


def test_a_missing_split_file_is_damage(split):
    listed = "".join(f"    - bag_{number}.mcap\n" for number in range(13))
    (split / "metadata.yaml").write_text(f"info:\n  relative_file_paths:\n{listed}")
    assert "lacks bag_12.mcap" in str(read(split / "metadata.yaml").damage)


@pytest.fixture
def crashed(tmp_path):
    """A bag whose last message is only in SQLite's log."""
    *earlier, last = healthy(1)
    file = storage_file(write_folder(tmp_path / "bag", earlier))
    database = sqlite3.connect(file, isolation_level=None)
    database.execute("PRAGMA journal_mode = WAL")
    database.execute(
        "INSERT INTO messages (topic_id, timestamp, data) "
        "SELECT id, ?, ? FROM topics WHERE name = ?",
        (last.arrival, m.serialised(last.type_name, last.fields), last.topic),
    )
    copy = shutil.copytree(tmp_path / "bag", tmp_path / "crashed")
    database.close()
    return copy


def test_messages_that_a_crash_left_in_the_sqlite_log_are_read(crashed):
    assert read(crashed).messages == expected(healthy(1))


def test_reading_the_sqlite_log_changes_no_file(crashed):
    before = contents(crashed)
    read(crashed)
    assert contents(crashed) == before


@pytest.fixture(scope="class")
def every_type(folder):
    sent = [
        each
        for kind, (_, make) in POSE_TYPES.items()
        for each in stream(f"/{kind}", [EPOCH], lambda t, make=make: make(t, pose_at(t)))
    ]
    topics = {each.topic for each in sent}
    old, new = write_humble(folder / "old", sent), write_mcap(folder / "new.mcap", sent)
    return SimpleNamespace(old=read(old, topics), new=read(new, topics))


class TestAnOldSqliteBagWithoutDefinitions:
    def test_every_type_is_read(self, every_type):
        assert len(every_type.old.messages) == len(POSE_TYPES)

    def test_it_reads_as_one_with_definitions(self, every_type):
        assert every_type.old == Reading(every_type.new.messages, damage={})


def test_ros1_names_its_camera_matrix_in_upper_case(tmp_path):
    bag = write_ros1(tmp_path / "a.bag", stream("info", [EPOCH], m.camera_info))
    ((_, message, _),) = read(bag, {"/info"}).messages
    matrix = [570, 0, 320, 0, 570, 240, 0, 0, 1]
    assert message == CameraInfo(EPOCH, frame="world", width=640, height=480, K=matrix)


@pytest.fixture(scope="class")
def one_bad_message(folder):
    sent = healthy(1)
    bad = sent[5]._replace(topic="/ground_truth", fields=b"\0\1\0\0rubbish")
    return read(write_mcap(folder / "a.mcap", [*sent[:5], bad, *sent[5:]]))


class TestOneBadMessage:
    def test_it_spoils_no_other(self, one_bad_message):
        assert one_bad_message.messages == expected(healthy(1))

    def test_its_topic_is_named(self, one_bad_message):
        assert "not valid" in one_bad_message.damage["/ground_truth"]


def test_a_bag_may_have_more_files_than_can_be_open(tmp_path, model_file):
    sent = m.healthy()
    for k in range(120):
        write_mcap(tmp_path / f"part_{k}.mcap", sent[3 * k : 3 * k + 3])
    done = subprocess.run(
        [*COMMAND, "eval", tmp_path, "--model", model_file, "--out", tmp_path / "out"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (60, 60)),
    )
    assert (done.returncode, Results(tmp_path / "out").counts.correct) == (0, 60)
