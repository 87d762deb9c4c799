"""The second process of `ReportWriter`: gets ready, then reads its job from standard input."""

import gc
import os
import pickle
import sys

from ros_adds.libraries import library_fault

gc.disable()  # it lives for a second, and collecting would be a tenth of that

try:
    from ros_adds.formats.results.reading import Run
    from ros_adds.report import charts, page
except Exception as error:
    sys.exit(library_fault(error) or repr(error))

charts.warm_up()
page.template("page.html")
if sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
    label, folder, table, path = pickle.load(sys.stdin.buffer)
    page.write_page([Run(label, folder, table)], path)
os._exit(0)  # the page is written, and the user need not wait for matplotlib to be torn down
