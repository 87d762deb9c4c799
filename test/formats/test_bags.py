"""Containers as they really are."""

import shlex
import shutil
import sqlite3
import struct

import numpy as np
import pytest

from rig import messages as m
from rig.bags import WRITERS, write_folder, write_humble, write_mcap, write_ros1
from rig.geometry import EPOCH, SECOND, pose_at, stamps
from rig.messages import POSE_TYPES, healthy, merged, stream
from rig.results import run
from ros_adds import InputError
from ros_adds.formats.bags.bag import Bag
from ros_adds.formats.bags.decoding import known_types
from ros_adds.formats.messages.readers import reader_for
from ros_adds.formats.messages.wire import FROM_BYTES

TOPICS = {"/estimate", "/ground_truth"}


def read(path, topics=TOPICS):
    with Bag(path) as bag:
        return list(bag.messages(topics)), bag.damage


def expected(sent):
    return [
        (topic, (0, stamp, [("", "world", stamp, pose_at(stamp), 0.0)]), arrival)
        for arrival, topic, _, fields in sent
        for stamp in [
            fields["header"]["stamp"]["sec"] * SECOND + fields["header"]["stamp"]["nanosec"]
        ]
    ]


def storage_file(path):
    return path if path.is_file() else next(p for p in path.iterdir() if p.suffix != ".yaml")


@pytest.mark.parametrize("container", WRITERS)
def test_whole_and_cut_at_any_byte(tmp_path, container):
    sent = healthy(5)
    path, everything = WRITERS[container](tmp_path, sent), expected(sent)
    assert read(path) == (everything, {})
    file, rng, lengths = storage_file(path), np.random.default_rng(0), []
    content = file.read_bytes()
    size = len(content)
    for cut in [
        *range(0, 40, 7),
        *rng.integers(size, size=60),
        *range(4096, size, 8192),
        size - 9,
        size - 1,
    ]:
        file.write_bytes(content[:cut])
        try:
            messages, damage = read(path)
        except InputError:
            continue
        assert damage and messages == everything[: len(messages)], cut
        lengths.append(len(messages))
    # A small file is one zstd block, which is whole or nothing.
    assert container == "sqlite zstd file" or max(lengths) > 0.7 * len(everything)


@pytest.mark.parametrize("container", WRITERS)
def test_damaged_bytes_give_what_can_be_read_or_a_refusal(tmp_path, container):
    path, rng = WRITERS[container](tmp_path, healthy(1)), np.random.default_rng(1)
    file = storage_file(path)
    content, statuses = np.frombuffer(file.read_bytes(), np.uint8), set()
    for _ in range(40):
        damaged = content.copy()
        damaged[rng.integers(len(content), size=6)] = rng.integers(256, size=6)
        file.write_bytes(damaged.tobytes())
        statuses.add(run("info", path).status)
    assert statuses <= {0, 2, 3} and statuses != {0}


def test_a_failed_checksum_is_damage(tmp_path):
    path = WRITERS["mcap with checksums"](tmp_path, healthy(5))
    x = struct.pack("<d", pose_at(EPOCH + 4 * SECOND)[0])
    path.write_bytes(path.read_bytes().replace(x, bytes(8)))
    messages, damage = read(path)
    assert "checksum" in str(damage) and messages == expected(healthy(5))[: len(messages)]


def test_split_files_come_in_order_and_a_missing_one_is_damage(tmp_path):
    sent = healthy(1)
    for number in range(12):
        write_mcap(tmp_path / f"bag_{number}.mcap", sent[10 * number : 10 * number + 10])
    assert read(tmp_path) == (expected(sent), {})
    listed = "".join(f"    - bag_{number}.mcap\n" for number in range(13))
    (tmp_path / "metadata.yaml").write_text(f"info:\n  relative_file_paths:\n{listed}")
    assert "lacks bag_12.mcap" in str(read(tmp_path / "metadata.yaml")[1])


def test_messages_that_a_crash_left_in_the_sqlite_log(tmp_path):
    sent = healthy(1)
    file = storage_file(write_folder(tmp_path / "bag", sent[:-1]))
    database = sqlite3.connect(file, isolation_level=None)
    database.execute("PRAGMA journal_mode = WAL")
    database.execute(
        "INSERT INTO messages (topic_id, timestamp, data) "
        "SELECT id, ?, ? FROM topics WHERE name = ?",
        (sent[-1].arrival, m.serialised(*sent[-1][2:]), sent[-1].topic),
    )
    crashed = shutil.copytree(tmp_path / "bag", tmp_path / "crashed")
    database.close()
    before = {path: path.read_bytes() for path in crashed.iterdir()}
    assert read(crashed)[0] == expected(sent)
    assert before == {path: path.read_bytes() for path in crashed.iterdir()}


def test_old_sqlite_bags_need_no_definitions(tmp_path):
    sent = [
        each
        for kind, (_, make) in POSE_TYPES.items()
        for each in stream(f"/{kind}", [EPOCH], lambda t, make=make: make(t, pose_at(t)))
    ]
    topics = {each.topic for each in sent}
    old, damage = read(write_humble(tmp_path / "old", sent), topics)
    assert (
        not damage
        and len(old) == len(sent)
        and old == read(write_mcap(tmp_path / "new.mcap", sent), topics)[0]
    )


def test_ros1_names_its_camera_matrix_in_upper_case(tmp_path):
    ((_, message, _),), _ = read(
        write_ros1(tmp_path / "a.bag", stream("info", [EPOCH], m.camera_info)), {"/info"}
    )
    assert message[2] == ("world", 640, 480, [570, 0, 320, 0, 570, 240, 0, 0, 1])


@pytest.mark.parametrize("little_endian", [True, False])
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


def test_one_bad_message_spoils_no_other(tmp_path):
    sent = healthy(1)
    bad = sent[5]._replace(fields=b"\0\1\0\0rubbish")
    messages, damage = read(write_mcap(tmp_path / "a.mcap", [*sent[:5], bad, *sent[5:]]))
    assert messages == expected(sent) and "not valid" in damage[bad.topic]


def test_info_opens_every_real_bag(data):
    bags = [*(data / "bags").glob("[!c]*"), *(data / "bags" / "containers").iterdir()]
    outcomes = {path.name: run("info", path) for path in bags}
    assert len(bags) == 10 and {outcome.status for outcome in outcomes.values()} == {0}
    assert "4797 poses at 119.9 Hz in frame 'world'" in outcomes["motive_truth"].out
    assert (
        "4803 poses" in outcomes["motive_truth"].out and "390 poses" in outcomes["motive_icp"].out
    )


def test_the_command_that_info_suggests_runs(tmp_path, model_file):
    name = "my $mug's"
    sent = merged(
        stream("/bodies", stamps(100, 0, 2), lambda t: m.rigid_bodies(t, {name: pose_at(t)})),
        stream("/found", stamps(20, 0, 2), lambda t: m.detections(t, [(name, 1, pose_at(t))])),
    )
    line = run("info", write_mcap(tmp_path / "a b.mcap", sent)).out.splitlines()[-1]
    filled = {"MODEL": model_file, "results": tmp_path / "out"}
    assert (
        "recall 1.0000 (40 correct"
        in run(*(filled.get(word, word) for word in shlex.split(line)[1:])).out
    )
