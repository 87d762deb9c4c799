"""Does a study's runs, on this computer's cores or on a Dask cluster."""

import hashlib
import json
import multiprocessing
import os
import threading
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from pathlib import Path

from ros_adds import __version__
from ros_adds.errors import InputError
from ros_adds.formats.files import write_whole
from ros_adds.formats.meshes.models import Model
from ros_adds.formats.results.ownership import FRAMES, SUMMARY
from ros_adds.formats.study_file import Job
from ros_adds.settings.config import Config
from ros_adds.workflows.evaluate import evaluate
from ros_adds.workflows.replay.recording import Progress

_FINGERPRINT = ".inputs"
_worker = threading.local()  # its models, and the study that they were loaded for


def folder_of(job: Job, out: Path) -> Path:
    return out.absolute() / "runs" / job.method / job.recording


def run_all(
    jobs: Sequence[Job], out: Path, cores: int | None, scheduler: str | None, progress: Progress
) -> tuple[dict[tuple[str, str], str], int]:
    """Why each run failed that did, by method and recording, and how many were not done again."""
    due = [
        (job, mark) for job in jobs if not _is_done(folder_of(job, out), mark := _fingerprint(job))
    ]
    failures, study = {}, uuid.uuid4().hex
    with _executor(
        min(cores or os.cpu_count() or 1, len(due) or 1), scheduler if due else None
    ) as executor:
        running = {
            executor.submit(_run, job, folder_of(job, out), mark, study): job for job, mark in due
        }
        try:
            for done, future in enumerate(as_completed(running), 1):
                progress(f"{done} of {len(due)} runs", done / len(due))
                if error := future.exception():
                    cause = error if isinstance(error, InputError | OSError) else repr(error)
                    failures[running[future].method, running[future].recording] = f"{cause!s:.1000}"
        finally:
            for future in running:
                future.cancel()
    return failures, len(jobs) - len(due)


@contextmanager
def _executor(cores: int, scheduler: str | None) -> Iterator[Executor]:
    if scheduler is None:
        with ProcessPoolExecutor(cores, multiprocessing.get_context("spawn")) as pool:
            yield pool
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            '--scheduler needs Dask. Install it with `pip install "ros_adds[cluster]"`.'
        ) from None
    with Client(scheduler, timeout=10) as client:
        yield client.get_executor(pure=False)


def _run(job: Job, folder: Path, fingerprint: str, study: str) -> None:
    if getattr(_worker, "study", None) != study:
        _worker.study, _worker.models = study, dict[object, Model]()
    (folder / _FINGERPRINT).unlink(missing_ok=True)
    config = Config(job.given)
    evaluate(
        job.bags,
        config,
        folder,
        job.span,
        1,
        lambda *_: None,
        with_page=False,
        loaded_models=_worker.models,
    )
    write_whole(folder / _FINGERPRINT, fingerprint + _state(folder / SUMMARY, folder / FRAMES))


def _is_done(folder: Path, fingerprint: str) -> bool:
    try:
        return (folder / _FINGERPRINT).read_text() == fingerprint + _state(
            folder / SUMMARY, folder / FRAMES
        )
    except OSError:
        return False


def _fingerprint(job: Job) -> str:
    files = [
        f for each in job.files() for f in (sorted(each.iterdir()) if each.is_dir() else [each])
    ]
    content = [
        __version__,
        Config(job.given).in_force(),
        job.span,
        list(map(str, files)),
        _state(*files),
    ]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def _state(*files: Path) -> str:
    return str([(each.st_size, each.st_mtime_ns) for each in map(Path.stat, files)])
