"""A study from start to end, and the page of one that is finished."""

from pathlib import Path
from tempfile import TemporaryFile

from ros_adds.errors import InputError
from ros_adds.formats.files import json_file, write_json
from ros_adds.formats.results.ownership import REPORT
from ros_adds.formats.results.schema import STUDY_FORMAT_VERSION, FailedRun, Study
from ros_adds.formats.results.study_tables import (
    STUDY,
    check_study_folder,
    run_folder,
    write_tables,
)
from ros_adds.formats.study_file import read_study
from ros_adds.workflows.replay.recording import Progress
from ros_adds.workflows.study.running import started


def study(
    file: Path, out: Path, cores: int | None, scheduler: str | None, progress: Progress
) -> tuple[Study, int]:
    """Gives the content of study.json, and how many runs were kept from before."""
    jobs = read_study(file)
    check_study_folder(out)
    failed: list[FailedRun] = []
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryFile(dir=out) as scratch:
        with started(jobs, out, cores, scheduler) as (kept, outcomes):
            # These take a second to load, so the runs start first.
            from ros_adds.report.study import write_page
            from ros_adds.report.study_plots import write_figures
            from ros_adds.workflows.study.gathering import Gathering

            gathering = Gathering(scratch)
            for count, (key, error) in enumerate(outcomes, 1):
                progress(f"{count} of {len(jobs)} runs", count / len(jobs))
                if error is None:
                    try:
                        gathering.add(key, run_folder(out, *key))
                    except InputError as unreadable:
                        error = str(unreadable)
                if error is not None:
                    failed.append({"method": key[0], "recording": key[1], "error": error})
        progress("Comparing", None)
        failed.sort(key=lambda each: (each["method"], each["recording"]))
        content = gathering.study([(job.method, job.recording) for job in jobs], failed)
    write_json(out / STUDY, content, indent=1)
    write_tables(out, content)
    write_page(out / REPORT, content, out)
    write_figures(out, content)
    return content, kept


def redraw(folder: Path, page: Path) -> None:
    """From the runs that study.json names, so an older study gains what its runs know."""
    from ros_adds.report.study import write_page
    from ros_adds.workflows.study.gathering import Gathering

    with json_file(folder / STUDY, "the results of a study") as stored:
        if stored["format_version"] > STUDY_FORMAT_VERSION:
            raise InputError(f"{folder} was written by a newer ros_adds. Upgrade to read it.")
        recalls = _recalls(stored)
        told = {key: stored[key] for key in ("failed", "errors", "warnings")}
    order = list(dict.fromkeys(key[:2] for key in recalls))
    with TemporaryFile() as scratch:
        gathering = Gathering(scratch)
        for key in order:
            gathering.add(key, run_folder(folder, *key))
        content = gathering.study(order, told["failed"])
    if _recalls(content) != recalls:
        raise InputError(
            f"The runs in {folder} have changed since its {STUDY}. Run the study again."
        )
    content["errors"], content["warnings"] = told["errors"], told["warnings"]
    write_page(page, content, folder)


def _recalls(content: Study) -> dict[tuple[str, str, str], float]:
    return {
        (method, recording, name): round(recall, 9)
        for method, own in content["methods"].items()
        for name, figures in own["objects"].items()
        for recording, recall in figures["recordings"].items()
    }
