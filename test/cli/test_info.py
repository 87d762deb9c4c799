"""`ros-adds info`."""

import shlex

import pytest

from rig import messages as m
from rig.bags import (
    WRITERS,
    damaged_in_turn,
    storage_file,
    write_mcap,
)
from rig.geometry import pose_at, stamps
from rig.messages import healthy, merged, stream
from rig.results import run


@pytest.fixture(scope="class")
def real_bags(data):
    bags = [*(data / "bags").glob("[!c]*"), *(data / "bags" / "containers").iterdir()]
    return {path.name: run("info", path) for path in bags}


class TestRealBags:
    def test_all_ten_open(self, real_bags):
        assert [outcome.status for outcome in real_bags.values()] == [0] * 10

    @pytest.mark.parametrize(
        ("bag", "text"),
        [
            ("motive_truth", "4797 poses at 119.9 Hz in frame 'world'"),
            ("motive_truth", "4803 poses"),
            ("motive_icp", "390 poses"),
        ],
    )
    def test_a_source_is_described(self, real_bags, bag, text):
        assert text in real_bags[bag].out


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


@pytest.mark.parametrize("container", WRITERS)
class TestTheStatus:
    def status_after(self, spoil, folder, container):
        path = WRITERS[container](folder, healthy(5))
        file = storage_file(path)
        file.write_bytes(spoil(file.read_bytes()))
        return run("info", path).status

    def test_a_whole_bag_gives_0(self, tmp_path, container):
        assert self.status_after(lambda content: content, tmp_path, container) == 0

    def test_a_bag_without_its_start_gives_2(self, tmp_path, container):
        assert self.status_after(lambda content: bytes(16) + content[16:], tmp_path, container) == 2

    def test_a_bag_without_its_end_gives_3(self, tmp_path, container):
        # A small file is one zstd block, which is whole or nothing.
        expected = 2 if container == "sqlite zstd file" else 3
        assert self.status_after(lambda content: content[:-100], tmp_path, container) == expected


def shown_as(outcome):
    """The status that a user would gather from the text alone."""
    if outcome.err:
        return 2 if outcome.err.count("ros-adds: error") == 1 and not outcome.out else None
    return 3 if "damaged input: " in outcome.out else 0


@pytest.fixture(scope="class", params=WRITERS)
def randomly_damaged(request, tmp_path_factory):
    path = WRITERS[request.param](tmp_path_factory.mktemp("damaged"), healthy(1))
    return [run("info", path) for _ in damaged_in_turn(path)]


class TestRandomDamage:
    def test_the_status_is_what_the_text_says(self, randomly_damaged):
        assert [each for each in randomly_damaged if each.status != shown_as(each)] == []

    def test_some_of_it_is_noticed(self, randomly_damaged):
        assert {each.status for each in randomly_damaged} != {0}
