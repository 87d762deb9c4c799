"""Build the message packages that tests need and this environment lacks, into the environment."""

import os
import re
import subprocess
import sys
import sysconfig
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import numpy

ROOT = Path(__file__).resolve().parents[1]
PACKAGES = [*ROOT.glob("ros_adds/formats/messages/definitions/*"), *ROOT.glob("test/messages/*")]
ONLY_IN_BAGS = ["vicon_receiver"]
PREFIX = Path(sys.prefix)

MANIFEST = """<package format="3">
<name>{name}</name><version>0.0.0</version><description>For tests</description>
<maintainer email="maintainers@ros-adds.example">ros_adds maintainers</maintainer>
<license>Apache-2.0</license><member_of_group>rosidl_interface_packages</member_of_group>
</package>"""

PROJECT = """cmake_minimum_required(VERSION 3.20)
project({name})
foreach(package ament_cmake rosidl_default_generators std_msgs geometry_msgs)
  find_package(${{package}} REQUIRED)
endforeach()
rosidl_generate_interfaces({name} {messages} DEPENDENCIES std_msgs geometry_msgs)
ament_package()"""


def correct_wheel_paths() -> None:
    """The wheels' CMake files name the include folders of the machine that built them."""
    folders = {
        r"/opt/python/[^/]+/include/python[\d.]+": sysconfig.get_path("include"),
        r"/opt/python/[^/]+/lib/[^;\"]+/numpy/_?core/include": numpy.get_include(),
    }
    for path in PREFIX.glob("share/*/cmake/*.cmake"):
        text = path.read_text()
        for pattern, folder in folders.items():
            text = re.sub(pattern, folder, text)
        path.write_text(text)


def build(package: Path) -> None:
    environment = {
        "AMENT_PREFIX_PATH": str(PREFIX),
        **os.environ,
        "PATH": f"{PREFIX / 'bin'}{os.pathsep}{os.environ['PATH']}",
    }
    with tempfile.TemporaryDirectory() as folder:
        messages = " ".join(f"{package}:msg/{path.name}" for path in package.glob("msg/*.msg"))
        Path(folder, "package.xml").write_text(MANIFEST.format(name=package.name))
        Path(folder, "CMakeLists.txt").write_text(
            PROJECT.format(name=package.name, messages=messages)
        )
        options = [f"-DCMAKE_INSTALL_PREFIX={PREFIX}", f"-DPython3_EXECUTABLE={sys.executable}"]
        for step in (["-B", "out", *options], ["--build", "out", "-j2"], ["--install", "out"]):
            done = subprocess.run(
                ["cmake", *step], cwd=folder, env=environment, capture_output=True, text=True
            )
            if done.returncode:
                sys.exit(f"Building {package.name} failed:\n{done.stdout}{done.stderr}")
    print(f"built {package.name}")


if __name__ == "__main__":
    correct_wheel_paths()
    missing = [
        path for path in PACKAGES if path.name not in ONLY_IN_BAGS and not find_spec(path.name)
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(build, missing))
