"""Timing and tables."""

import os
import subprocess
import time

import numpy as np
import psutil


def on_one_core():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])


def race(*runners, rounds=5):
    """Median seconds of each, taking turns so that all meet the same noise."""
    times = np.zeros((rounds + 1, len(runners)))
    for row in times:
        for column, runner in enumerate(runners):
            began = time.perf_counter()
            runner()
            row[column] = time.perf_counter() - began
    return np.median(times[1:], axis=0)


def process(*command, memory=False):
    """Seconds for a whole process, its output, and the peak MB of it and its children."""
    began, peak = time.perf_counter(), 0
    with psutil.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as running:
        while memory and running.poll() is None:
            try:
                family = [running, *running.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            except psutil.NoSuchProcess:
                pass
            time.sleep(0.05)
        output, _ = running.communicate()
    assert running.returncode == 0, command
    return time.perf_counter() - began, output, peak / 1e6


def geometric_mean(values):
    return float(np.exp(np.mean(np.log(values))))


def table(title, header, rows):
    print(f"\n{title}\n")
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells), "|")
    print(flush=True)
