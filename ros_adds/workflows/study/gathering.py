"""Reads a study's runs one at a time, and puts study.json together."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO

from ros_adds.evaluation.notices import Level
from ros_adds.evaluation.totals import MOST_LABELS
from ros_adds.formats.results.reading import Run
from ros_adds.formats.results.schema import (
    STUDY_FORMAT_VERSION,
    FailedRun,
    Study,
    Summary,
    errors_in,
)
from ros_adds.report.wording import advised_once
from ros_adds.workflows.study.digest import Digest, Shelf, digests
from ros_adds.workflows.study.figures import study_figures

_LEAST_COVERAGE = 0.8

Key = tuple[str, str]  # a run's method and recording


class Gathering:
    def __init__(self, scratch: IO[bytes]) -> None:
        self._shelf, self._is_whole = Shelf(scratch), True
        self._runs: dict[Key, dict[str, Digest]] = {}
        self._errors: dict[Key, list[str]] = {}
        self._warnings: dict[Key, list[str]] = {}

    def add(self, key: Key, folder: Path) -> None:
        run = Run(key[1], folder)
        self._runs[key] = digests(run, self._shelf)
        self._errors[key] = errors_in(run.summary)
        self._warnings[key] = list(warnings_in(run.summary))
        self._is_whole &= run.summary["complete"]

    def study(self, order: Sequence[Key], failed: list[FailedRun]) -> Study:
        methods: dict[str, dict[str, dict[str, Digest]]] = {method: {} for method, _ in order}
        done = [key for key in order if key in self._runs]
        for method, recording in done:
            methods[method][recording] = self._runs[method, recording]
        return {
            "format_version": STUDY_FORMAT_VERSION,
            "complete": self._is_whole and not failed,
            "failed": failed,
            "errors": _said_once(self._errors, done),
            "warnings": _said_once(self._warnings, done),
            **study_figures(methods),
        }


def warnings_in(summary: Summary) -> Iterator[str]:
    yield from summary["damage"]
    notices = (each for each in summary["notices"] if each["level"] == Level.WARNING)
    yield from (each["text"] for each in advised_once(notices))
    for name, own in summary["objects"].items():
        if (coverage := own["coverage"] or 0) < _LEAST_COVERAGE:
            yield f"Only {coverage:.0%} of the frames of {name} were judged."
        if "(others)" in own["by_label"]:
            yield f"The results by label have only about the first {MOST_LABELS} of {name}."


def _said_once(texts: Mapping[Key, list[str]], order: Sequence[Key]) -> list[str]:
    places: dict[str, list[str]] = {}
    for method, recording in order:
        for text in texts[method, recording]:
            places.setdefault(text, []).append(f"{method} on {recording}")
    return [
        f"{', '.join(own[:3])}{f' and {len(own) - 3} more' if own[3:] else ''}: {text}"
        for text, own in places.items()
    ]
