"""A bag that holds fewer messages than it says is damaged."""

import sqlite3
import struct
from contextlib import closing

import pytest

from rig.bags import write_folder, write_mcap, write_ros1
from rig.messages import healthy
from ros_adds.formats.bags.bag import Bag


def sqlite_with_rows_deleted(folder):
    bag = write_folder(folder / "bag", healthy(1))
    with closing(sqlite3.connect(next(bag.glob("*.db3")))) as database, database:
        database.execute("DELETE FROM messages WHERE id = 3")
    return bag


def mcap_with_a_record_of_an_unknown_kind(folder):
    bag, first = write_mcap(folder / "a.mcap", healthy(1), use_chunking=False), healthy(1)[0]
    content = bytearray(bag.read_bytes())
    content[content.index(struct.pack("<QQ", first.arrival, first.arrival)) - 15] = 0x80
    bag.write_bytes(content)
    return bag


def ros1_with_a_record_of_an_unknown_kind(folder):
    bag = write_ros1(folder / "a.bag", healthy(1))
    bag.write_bytes(bag.read_bytes().replace(b"op=\2", b"op=\x09", 1))
    return bag


@pytest.mark.parametrize(
    "make",
    [
        sqlite_with_rows_deleted,
        mcap_with_a_record_of_an_unknown_kind,
        ros1_with_a_record_of_an_unknown_kind,
    ],
)
def test_a_lost_message_is_damage(tmp_path, make):
    with Bag(make(tmp_path)) as bag:
        list(bag.messages({"/estimate", "/ground_truth"}))
        assert "99 messages on /ground_truth, and its index or metadata says 100" in str(bag.damage)
