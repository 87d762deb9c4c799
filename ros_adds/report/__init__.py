"""What people read: the pages, their charts, and the wording for a terminal."""

from pathlib import Path

from ros_adds.errors import InputError, load_library
from ros_adds.formats.results.frames import FrameTable
from ros_adds.formats.results.reading import Run


def write_report(label: str, folder: Path, table: FrameTable, page: Path) -> None:
    """Every failure is an `InputError`, so that the caller can still keep the scores."""
    try:
        load_library("matplotlib.figure", "matplotlib")  # only now, since it is slow to load
        from ros_adds.report.page import write_page

        write_page([Run(label, folder, table)], page)
    except Exception as error:
        cause = str(error) if isinstance(error, InputError | OSError) else repr(error)
        raise InputError(f"The report could not be written: {cause.rstrip('.')}.") from error
