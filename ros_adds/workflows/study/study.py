"""A study from start to end."""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from ros_adds.formats.files import write_json
from ros_adds.formats.results.reading import Run
from ros_adds.formats.results.schema import STUDY_FORMAT_VERSION, Study, Summary, errors_in
from ros_adds.formats.results.study_tables import STUDY, check_study_folder, write_tables
from ros_adds.formats.study_file import read_study
from ros_adds.workflows.replay.recording import Progress
from ros_adds.workflows.study.running import folder_of, run_all

_LEAST_COVERAGE = 0.8


def study(
    file: Path, out: Path, cores: int | None, scheduler: str | None, progress: Progress
) -> tuple[Study, int]:
    """Gives the content of study.json, and how many runs were kept from before."""
    jobs = read_study(file)
    check_study_folder(out)
    # These take a second to load, so the runs start first.
    slow_modules = ("ros_adds.report.study", "ros_adds.workflows.study.figures")
    tables, failures, kept = run_all(
        jobs, out, cores, scheduler, progress, lambda: list(map(import_module, slow_modules))
    )
    progress("Comparing", None)
    from ros_adds.report.study import write_figures, write_page
    from ros_adds.workflows.study.figures import study_figures

    methods: dict[str, dict[str, Run]] = {job.method: {} for job in jobs}
    errors, warnings, is_whole = [], [], not failures
    for job in (each for each in jobs if (each.method, each.recording) not in failures):
        run = Run(job.recording, folder_of(job, out), tables[job.method, job.recording])
        methods[job.method][job.recording] = run
        where = f"{job.method} on {job.recording}"
        errors += [f"{where}: {text}" for text in errors_in(run.summary)]
        warnings += [f"{where}: {text}" for text in _warnings(run.summary)]
        is_whole &= run.summary["complete"]
    content: Study = {
        "format_version": STUDY_FORMAT_VERSION,
        "complete": is_whole,
        "failed": [
            {"method": method, "recording": recording, "error": error}
            for (method, recording), error in sorted(failures.items())
        ],
        "errors": errors,
        "warnings": warnings,
        **study_figures(methods),
    }
    out.mkdir(parents=True, exist_ok=True)
    write_json(out / STUDY, content, indent=1)
    write_tables(out, content)
    write_page(out, content, methods)
    write_figures(out, methods)
    return content, kept


def _warnings(summary: Summary) -> Iterator[str]:
    yield from summary["damage"]
    yield from (each["text"] for each in summary["notices"] if each["code"] == "unclear_rate")
    for name, own in summary["objects"].items():
        if (coverage := own["coverage"] or 0) < _LEAST_COVERAGE:
            yield f"Only {coverage:.0%} of the frames of {name} were judged."
