"""The second process of `ReportWriter`: gets ready, then reads its job from standard input."""

import gc
import json
import os
import sys
from pathlib import Path

from ros_adds.libraries import library_fault

gc.disable()  # it lives for a second, and collecting would be a tenth of that

try:
    from ros_adds.report import charts, page
except Exception as error:
    sys.exit(library_fault(error) or repr(error))

charts.warm_up()
page.template("page.html")
if job := sys.stdin.read():
    folders, path = json.loads(job)
    gc.enable()
    gc.freeze()
    page.write_page({label: Path(folder) for label, folder in folders.items()}, Path(path))
os._exit(0)  # the page is written, and the user need not wait for matplotlib to be torn down
