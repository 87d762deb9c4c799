"""Runs commands and reads what they wrote."""

import csv
import io
import json
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

import yaml

from ros_adds.cli.main import main

COMMAND = [sys.executable, "-m", "ros_adds"]
ROOT = Path(__file__).parents[2]


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


class Counts(NamedTuple):
    scored: int
    correct: int
    missed: int

    @classmethod
    def of(cls, part):
        """From `overall` or one object of a summary."""
        return cls(*(part[name] for name in cls._fields))


def picked(values, names):
    """The part of a mapping that an expected one speaks of."""
    return {name: values[name] for name in names}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def run(*arguments):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8") for _ in range(2))
    with redirect_stdout(out), redirect_stderr(err):
        status = main(list(map(str, arguments)))
    return Outcome(status, *(each.buffer.getvalue().decode() for each in (out, err)))


def write_settings(path, settings, node="/**"):
    plain = json.loads(json.dumps(settings, default=str))
    path.write_text(yaml.safe_dump({node: {"ros__parameters": plain}}))
    return path


class Results:
    def __init__(self, folder):
        self.folder = folder
        self.summary = json.loads((folder / "summary.json").read_text())
        self.overall, self.objects = self.summary["overall"], self.summary["objects"]
        self.counts = Counts.of(self.overall)
        self.notices = {
            (each["code"], each["subject"]): each["text"] for each in self.summary["notices"]
        }
        with (folder / "frames.csv").open() as file:
            self.rows = list(csv.DictReader(file))

    def counts_of(self, name):
        return Counts.of(self.objects[name])

    def having(self, status):
        return [row for row in self.rows if row["status"] == status]
