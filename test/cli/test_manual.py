"""The manual's commands and Python, run as they stand."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import trimesh
import yaml

from rig.results import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)


@pytest.fixture(scope="class")
def printed(folder):
    command = f'ros-adds() {{ "{sys.executable}" -m ros_adds "$@"; }}\n'
    script = command + "".join(blocks("docs/walkthrough.md", "sh"))
    environment = {**os.environ, "PYTHONPATH": f"{ROOT}:{os.environ.get('PYTHONPATH', '')}"}
    return subprocess.check_output(["bash", "-ec", script], cwd=folder, env=environment, text=True)


class TestTheWalkThrough:
    def test_it_prints_what_the_page_shows(self, printed):
        shown = "".join(blocks("docs/walkthrough.md", "text")).splitlines()
        assert [line for line in shown if line not in printed] == []

    def test_calibration_finds_what_the_page_says_is_true(self, printed, folder):
        found = yaml.safe_load((folder / "lab" / "calibration.yaml").read_bytes())["/**"]
        time, camera, model = map(
            found["ros__parameters"].get, ("time_offset", "camera_offset", "object_offset")
        )
        assert np.array([time, *camera[:3], *model[:3]]) == pytest.approx(
            [0.04, 1, -0.5, 1.2, 0, 0.02, -0.06], abs=0.002
        )


@pytest.mark.parametrize(("page", "last_line"), [("README.md", "True"), ("docs/metrics.md", "0.0")])
def test_the_python_example_runs(page, last_line, tmp_path, monkeypatch, capsys):
    trimesh.creation.cylinder(0.04, 0.1).export(tmp_path / "mug.ply")
    monkeypatch.chdir(tmp_path)
    (code,) = (each for each in blocks(page, "python") if "Model.load" in each)
    exec(code, {})
    assert capsys.readouterr().out.split()[-1] == last_line


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_each_link_leads_somewhere(page):
    links = re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text(encoding="utf-8"))
    targets = [(Path(page.parent, file or page.name), anchor) for file, anchor in links]
    assert [(t, a) for t, a in targets if not t.exists() or (a and a not in anchors(t))] == []
