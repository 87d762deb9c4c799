from pathlib import Path

from setuptools import find_packages, setup

REQUIRED = (
    (Path(__file__).resolve().parent / "requirements" / "runtime.txt").read_text().splitlines()
)
ROS_WHEELS = ["diagnostic", "geometry", "nav", "sensor", "std", "visualization"]

setup(
    name="ros_adds",
    version="0.3.0",
    description="Scores a pose estimator against motion capture with ADD-S, live and from bags.",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=["ros_adds*"]),
    package_data={
        "ros_adds": ["py.typed", "formats/messages/definitions/*/msg/*.msg", "report/*.html"]
    },
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/ros_adds"]),
        ("share/ros_adds", ["package.xml"]),
        ("share/ros_adds/launch", [str(path) for path in Path("launch").glob("*.launch.py")]),
        ("share/ros_adds/config", [str(path) for path in Path("config").iterdir()]),
        ("lib/ros_adds", ["scripts/monitor"]),
    ],
    install_requires=[line for line in REQUIRED if not line.startswith("#")],
    extras_require={
        "ros": ["ros-rclpy[fastrtps]", "ros-std-srvs", *(f"ros-{n}-msgs" for n in ROS_WHEELS)],
        "cluster": ["distributed"],
        "test": ["pytest"],
    },
    entry_points={"console_scripts": ["ros-adds = ros_adds.cli.main:main"]},
    zip_safe=False,
)
