"""python scripts/try_install.py SYSTEM ...: follow the manual's installation on rebuilt systems.

Each system is a Python of its own from conda-forge, which needs `micromamba`, with the libraries
that its Ubuntu has, at their versions there. ROS is the nearest release that exists as wheels.
`pip` is the last commit installed without ROS. docs/installation.md says
what this shows and what it does not.
"""

import argparse
import os
import re
import shutil
import subprocess
import sys
import xml.etree.ElementTree as ElementTree
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
MESSAGES = ["diagnostic-msgs", "geometry-msgs", "sensor-msgs", "std-srvs", "visualization-msgs"]
DOMAIN = "214"
NEWEST_PYTHON = "3.15"
BASH = ["bash", "-eo", "pipefail", "-c"]


class System(NamedTuple):
    python: str
    libraries: str  # as apt has them, or the nearest that has a wheel
    ros: list[str]  # wheels


SYSTEMS = {
    "humble": System(
        "3.10",
        "pip==22.0.2 setuptools==59.6.0 numpy==1.21.5 scipy==1.8.0 numba==0.55.1 matplotlib==3.5.1 "
        "pillow==9.0.1 rich==11.2.0 jinja2==3.0.3 transforms3d==0.3.1 pycollada==0.6",
        ["ros-rclpy[fastrtps]==7.1.6", *(f"ros-{name}<5.4" for name in MESSAGES)],
    ),
    "jazzy": System(
        "3.12",
        "pip==24.0 setuptools==68.1.2 numpy==1.26.4 scipy==1.11.4 matplotlib==3.7.3 pillow==10.2.0 "
        "rich==13.7.1 jinja2==3.1.2 transforms3d==0.4.1",
        ["ros-rclpy[fastrtps]==7.1.6", *(f"ros-{name}<5.4" for name in MESSAGES)],
    ),
    "lyrical": System(
        "3.14",
        "pip==25.1.1 setuptools==78.1.1 numpy==2.3.5",
        ["ros-rclpy[fastrtps]==9.1.2", *(f"ros-{name}" for name in MESSAGES)],
    ),
}

# The manual's two commands that need a real Ubuntu with ROS.
STAND_INS = """
rosdep() { :; }
ros2() {
  if type -P ros2 >/dev/null; then timeout --preserve-status -s INT 60 "$(type -P ros2)" "$@"
  elif [ "$1" = run ]; then "install/$2/lib/$2/$3" "${@:4}"
  else echo "skipped: ros2 $*"; fi
}
"""
CHECKS = """
$python -c 'import trimesh; trimesh.creation.box((.03, .04, .12)).export("b.stl")'
rm -f truth.txt estimate.txt
for k in $(seq 10 40); do
  echo "$k.5 0.$k 0 1 0 0 0 1" >>truth.txt
  echo "$k.5 0.$k 0 1.002 0 0 0 1" >>estimate.txt
done
$ros_adds info b.stl | grep "diameter   0.1300"
for search in $searches; do
  $ros_adds eval --model b.stl --estimate estimate.txt --ground-truth truth.txt \\
    --search $search --out results 2>&1 | tee said
  grep -q "recall 1.0000 (31 correct" said
  if grep -i warning said; then exit 1; fi
done
"""
IN_WORKSPACE = """
python=.ros_adds_env/bin/python ros_adds="ros2 run ros_adds ros-adds" searches="simd open3d"
"""
WITH_PIP = """
python=env/bin/python ros_adds=env/bin/ros-adds searches=simd
"""
WITHOUT_OPEN3D = """
if $ros_adds eval --model b.stl --estimate estimate.txt --ground-truth truth.txt \\
  --search open3d --out results 2>said; then exit 1; fi
grep "needs Open3D" said
"""
NODE_CHECK = """
$ros_adds demo | tee said | tail -n 12
grep -q "open$" said
grep -q "CLOSED$" said
"""


def manual_steps() -> str:
    manual = (ROOT / "docs" / "installation.md").read_text(encoding="utf-8")
    return str(re.findall(r"```sh\n(.*?)```", manual, re.DOTALL)[0])


def pip_keys() -> list[str]:
    """rosdep would install these over the system's packages, or refuse them."""
    keys = [each.text or "" for each in ElementTree.parse(ROOT / "package.xml").iter()]
    return [key for key in keys if key.endswith("-pip")]


def build_system(system: System, folder: Path) -> dict[str, str]:
    """Gives the environment of a shell there, with ROS sourced."""
    usr, ros = folder / "usr", folder / "ros"
    python = f"python={system.python}"
    run("micromamba", "create", "-qy", "-p", usr, "-c", "conda-forge", python, "pip")
    pip = [f"{usr}/bin/python3", "-m", "pip", "install", "-q", "--disable-pip-version-check"]
    run(*pip, *system.libraries.split(), "colcon-ros", "colcon-bash", "colcon-recursive-crawl")
    run(*pip, "--prefix", ros, "--no-warn-script-location", *system.ros)
    modules = ros / "lib" / f"python{system.python}" / "site-packages"
    inherited = {
        k: v for k, v in os.environ.items() if not k.startswith(("ROS_", "_ROS", "VIRTUAL"))
    }

    def before(name: str, *folders: Path) -> str:
        return os.pathsep.join([*map(str, folders), *filter(None, [inherited.get(name)])])

    return inherited | {
        "PATH": before("PATH", usr / "bin"),
        "PYTHONPATH": before("PYTHONPATH", modules),
        "LD_LIBRARY_PATH": before("LD_LIBRARY_PATH", ros / "lib", *modules.glob("*.libs")),
        "AMENT_PREFIX_PATH": before("AMENT_PREFIX_PATH", ros),
        "PYTHONNOUSERSITE": "1",
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_DOMAIN_ID": DOMAIN,
    }


def try_system(system: System, folder: Path) -> None:
    environment = build_system(system, folder)
    clone = folder / "workspace" / "src" / "ros_adds"
    shutil.copytree(ROOT, clone, ignore=shutil.ignore_patterns(".*", "*.egg-info", "__pycache__"))
    listing = [f"{folder}/usr/bin/python3", "-m", "pip", "list", "--format", "freeze"]
    before = subprocess.check_output(listing)
    script = STAND_INS + manual_steps() + IN_WORKSPACE + CHECKS + NODE_CHECK
    subprocess.run([*BASH, script], cwd=clone.parents[1], env=environment, check=True)
    if subprocess.check_output(listing) != before:
        sys.exit("The installation changed the system's packages.")


def try_pip(folder: Path) -> None:
    """On the newest Python, from a git URL and then from a wheel, and with Rust out of reach."""
    folder.mkdir(parents=True)
    run(f"python{NEWEST_PYTHON}", "-m", "venv", folder / "env")
    pip, url = "CARGO=false RUSTC=false env/bin/pip -q", f"git+{ROOT.as_uri()}"
    for install in (
        f"{pip} install {url}",
        f"{pip} wheel --no-deps {url}; {pip} uninstall -y ros_adds; {pip} install ros_adds-*.whl",
    ):
        subprocess.run(
            [*BASH, install + WITH_PIP + CHECKS + WITHOUT_OPEN3D], cwd=folder, check=True
        )


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("systems", nargs="+", choices=[*SYSTEMS, "pip"])
    parser.add_argument("--keep", type=Path, metavar="DIR", help="build them here, and leave them")
    options = parser.parse_args()
    if keys := pip_keys():
        sys.exit(f"package.xml has keys for pip: {keys}")
    for name in options.systems:
        with TemporaryDirectory() as scratch:
            folder = Path(options.keep or scratch).absolute() / name
            if name == "pip":
                try_pip(folder)
            else:
                try_system(SYSTEMS[name], folder)
        print(f"{name}: passed", flush=True)
