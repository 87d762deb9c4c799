"""Libraries that do not load, and the workspace's own environment."""

import os
import subprocess
import sys

import numpy as np
import pytest

from rig.geometry import pose_at, stamps, write_trajectory
from rig.results import COMMAND
from ros_adds import InputError, Model
from ros_adds.libraries import ENVIRONMENT, workspace_python


def with_broken(library, folder, *arguments, error="AttributeError"):
    """As after an upgrade of numpy beneath it."""
    (folder / f"{library}.py").write_text(f"raise {error}('numpy has no attribute float')")
    path = os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")])
    return subprocess.run(
        [*COMMAND, *map(str, arguments)],
        env={**os.environ, "PYTHONPATH": path},
        cwd=folder,
        capture_output=True,
        text=True,
    )


def test_the_library_is_blamed_and_not_the_users_mesh(tmp_path):
    (tmp_path / "a.off").write_text("OFF\n3 1 0\n0 0 0\n.1 0 0\n0 .1 0\n3 0 1 2\n")
    outcome = with_broken("trimesh", tmp_path, "info", "a.off")
    assert outcome.returncode == 2
    assert "library trimesh does not load" in outcome.stderr


@pytest.mark.parametrize("error", ["ImportError", "AttributeError"])
def test_any_library_gives_its_own_error_and_the_remedy(tmp_path, model_file, error):
    outcome = with_broken("transforms3d", tmp_path, "info", model_file, error=error)
    assert outcome.returncode == 2
    assert "numpy has no attribute float" in outcome.stderr
    assert "pip install --upgrade" in outcome.stderr.splitlines()[-1]


def test_without_numba_the_search_falls_back_and_says_so(tmp_path, model_file):
    for name in ("a.txt", "b.txt"):
        write_trajectory(tmp_path / name, [(t, pose_at(t)) for t in stamps(10, 0, 2)])
    sources = ["--estimate", "a.txt", "--ground-truth", "b.txt"]
    outcome = with_broken("numba", tmp_path, "eval", "--model", model_file, *sources, "--out", "r")
    assert "recall 1.0000" in outcome.stdout
    assert "falls back on Open3D" in outcome.stdout + outcome.stderr


def test_without_matplotlib_the_scores_are_printed_and_the_library_is_named(tmp_path, model_file):
    for name in ("a.txt", "b.txt"):
        write_trajectory(tmp_path / name, [(t, pose_at(t)) for t in stamps(10, 0, 2)])
    given = ["--model", model_file, "--estimate", "a.txt", "--ground-truth", "b.txt"]
    outcome = with_broken("matplotlib", tmp_path, "eval", *given, "--out", "r")
    assert (outcome.returncode, "recall 1.0000" in outcome.stdout) == (2, True)
    assert "library matplotlib does not load" in outcome.stderr


def test_what_needs_open3d_says_so_where_it_is_missing(monkeypatch, model_file):
    monkeypatch.setitem(sys.modules, "open3d", None)
    with pytest.raises(InputError, match=r"search 'open3d' needs Open3D.*Python 3.10 to 3.14"):
        Model.load(model_file, search="open3d").adds(np.eye(4), np.eye(4))


@pytest.mark.parametrize("is_activated", [False, True])
def test_the_workspaces_environment_is_taken_unless_another_is_in_use(
    tmp_path, monkeypatch, is_activated
):
    python, package = tmp_path / ENVIRONMENT / "bin" / "python", tmp_path / "install" / "ros_adds"
    package.mkdir(parents=True)
    python.parent.mkdir(parents=True)
    python.touch()
    monkeypatch.setattr(sys, "prefix", "/elsewhere" if is_activated else sys.base_prefix)
    assert workspace_python(package) == (sys.executable if is_activated else str(python))
