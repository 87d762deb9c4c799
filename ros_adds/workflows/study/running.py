"""Does a study's runs, on this computer's cores or on a Dask cluster."""

import gc
import hashlib
import json
import multiprocessing
import os
import shutil
import signal
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, as_completed
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ros_adds.errors import InputError
from ros_adds.formats.files import write_whole
from ros_adds.formats.meshes.models import Model
from ros_adds.formats.results.frames import FrameTable
from ros_adds.formats.results.ownership import FRAMES, SCRATCH, SUMMARY
from ros_adds.formats.study_file import Job
from ros_adds.libraries import ALLOCATIONS_BETWEEN_COLLECTIONS
from ros_adds.version import __version__
from ros_adds.workflows.evaluate import evaluate
from ros_adds.workflows.replay.recording import Progress

_FINGERPRINT = ".inputs"
_worker = threading.local()  # its models, and the study that they were loaded for


def folder_of(job: Job, out: Path) -> Path:
    return out.absolute() / "runs" / job.method / job.recording


class FinishedRuns(NamedTuple):
    """Runs are known by their method and recording."""

    tables: dict[tuple[str, str], FrameTable]
    failures: dict[tuple[str, str], str]  # the cause
    kept: int  # runs that were up to date


def run_all(
    jobs: Sequence[Job],
    out: Path,
    cores: int | None,
    scheduler: str | None,
    progress: Progress,
    meanwhile: Callable[[], object],
) -> FinishedRuns:
    """`meanwhile` is called once all runs are on their way."""
    marks = [_fingerprint(job) for job in jobs]
    is_done = [_is_done(folder_of(job, out), mark) for job, mark in zip(jobs, marks, strict=True)]
    finished, study = FinishedRuns({}, {}, sum(is_done)), uuid.uuid4().hex
    cores = min(cores or os.cpu_count() or 1, len(jobs))
    with _executor(cores, None if all(is_done) else scheduler) as executor:
        running = {}
        try:
            for job, mark, done in zip(jobs, marks, is_done, strict=True):
                folder = folder_of(job, out)
                future = (
                    executor.submit(FrameTable.read, folder / FRAMES)
                    if done
                    else executor.submit(_run, job, folder, mark, study)
                )
                running[future] = job.method, job.recording
            meanwhile()
            for count, future in enumerate(as_completed(running), 1):
                progress(f"{count} of {len(jobs)} runs", count / len(jobs))
                if error := future.exception():
                    cause = error if isinstance(error, InputError | OSError) else repr(error)
                    finished.failures[running[future]] = f"{cause!s:.1000}"
                else:
                    finished.tables[running[future]] = future.result()
        finally:
            for future in running:
                future.cancel()
    return finished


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


def _run(job: Job, folder: Path, fingerprint: str, study: str) -> FrameTable:
    if getattr(_worker, "study", None) != study:
        _worker.study, _worker.models = study, dict[object, Model]()
    (folder / _FINGERPRINT).unlink(missing_ok=True)
    for scratch in folder.glob(f"{SCRATCH}*/"):  # of a worker that was killed
        shutil.rmtree(scratch, ignore_errors=True)
    done = evaluate(
        job.bags,
        job.config,
        folder,
        job.span,
        1,
        lambda *_: None,
        with_page=False,
        loaded_models=_worker.models,
    )
    write_whole(folder / _FINGERPRINT, fingerprint + _state(folder / SUMMARY, folder / FRAMES))
    return done.table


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
        job.config.in_force(),
        job.span,
        list(map(str, files)),
        _state(*files),
    ]
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def _state(*files: Path) -> str:
    return str([(each.st_size, each.st_mtime_ns) for each in map(Path.stat, files)])
