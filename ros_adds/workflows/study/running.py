"""Does a study's runs, on this computer's cores or on a Dask cluster."""

import gc
import hashlib
import json
import multiprocessing
import os
import signal
import threading
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from ros_adds.errors import InputError
from ros_adds.formats.files import write_whole
from ros_adds.formats.meshes.models import Model
from ros_adds.formats.results.ownership import FRAMES, SUMMARY
from ros_adds.formats.results.study_tables import run_folder
from ros_adds.formats.study_file import Job
from ros_adds.libraries import ALLOCATIONS_BETWEEN_COLLECTIONS
from ros_adds.version import __version__
from ros_adds.workflows.evaluate import evaluate

_FINGERPRINT = ".inputs"
_worker = threading.local()  # its models, and the study that they were loaded for


Outcome = tuple[tuple[str, str], str | None]  # a method and recording, and why that run failed


@contextmanager
def started(
    jobs: Sequence[Job], out: Path, cores: int | None, scheduler: str | None
) -> Iterator[tuple[int, Iterator[Outcome]]]:
    """Gives how many runs were up to date, and every run's outcome as it becomes known."""
    kept: list[Outcome] = []
    due, study = [], uuid.uuid4().hex
    for job in jobs:
        folder, mark = run_folder(out.absolute(), job.method, job.recording), _fingerprint(job)
        if _is_done(folder, mark):
            kept.append(((job.method, job.recording), None))
        else:
            due.append((job, folder, mark))
    cores = min(cores or os.cpu_count() or 1, len(jobs))
    with _executor(cores, scheduler if due else None) as executor:
        running = {}
        try:
            for job, folder, mark in due:
                running[executor.submit(_run, job, folder, mark, study)] = job.method, job.recording
            yield len(kept), chain(kept, ((running[f], _cause(f)) for f in as_completed(running)))
        finally:
            for future in running:
                future.cancel()


def _cause(future: "Future[None]") -> str | None:
    if (error := future.exception()) is None:
        return None
    return (str(error) if isinstance(error, InputError | OSError) else repr(error))[:1000]


@contextmanager
def _executor(cores: int, scheduler: str | None) -> Iterator[Executor]:
    if scheduler is None:
        with ProcessPoolExecutor(cores, multiprocessing.get_context("spawn"), _prepare) as pool:
            try:
                yield pool
            except BaseException:  # the next study does the unfinished runs again
                for worker in multiprocessing.active_children():
                    worker.terminate()
                raise
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            '--scheduler needs Dask. Install it with `pip install "ros_adds[cluster]"`.'
        ) from None
    with Client(scheduler, timeout=10) as client:
        yield client.get_executor(pure=False)


def _prepare() -> None:
    """A worker on this computer leaves Ctrl-C to the command, and never outlives it."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    gc.set_threshold(ALLOCATIONS_BETWEEN_COLLECTIONS)


def _run(job: Job, folder: Path, fingerprint: str, study: str) -> None:
    if getattr(_worker, "study", None) != study:
        _worker.study, _worker.models = study, dict[object, Model]()
    (folder / _FINGERPRINT).unlink(missing_ok=True)
    evaluate(
        job.bags,
        job.config,
        folder,
        job.span,
        1,
        lambda *_: None,
        with_page=False,
        loaded_models=_worker.models,
    )
    write_whole(folder / _FINGERPRINT, _seal(folder, fingerprint))


def _is_done(folder: Path, fingerprint: str) -> bool:
    try:
        return (folder / _FINGERPRINT).read_text() == _seal(folder, fingerprint)
    except OSError:
        return False


def _seal(folder: Path, fingerprint: str) -> str:
    return fingerprint + _state(folder / SUMMARY, folder / FRAMES)


def _fingerprint(job: Job) -> str:
    files = [
        f for each in job.files() for f in (sorted(each.iterdir()) if each.is_dir() else [each])
    ]
    content = [__version__, job.config.in_force(), job.span, list(map(str, files)), _state(*files)]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def _state(*files: Path) -> str:
    return str([(each.st_size, each.st_mtime_ns) for each in map(Path.stat, files)])
