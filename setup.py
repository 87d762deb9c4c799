from pathlib import Path

from setuptools import find_packages, setup

SMALL_WHEEL = 'sys_platform == "linux" and platform_machine == "x86_64"'
OTHER_PLATFORMS = 'sys_platform != "linux" or platform_machine != "x86_64"'
ROS_WHEELS = ["diagnostic", "geometry", "nav", "sensor", "std", "visualization"]

setup(
    name="ros_adds",
    version="0.1.0",
    description="Scores a pose estimator against motion capture with ADD-S, live and from bags.",
    license="Apache-2.0",
    python_requires=">=3.10,<3.14",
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
    install_requires=[
        "backports.zstd",
        "jinja2",
        "lz4",
        "matplotlib",
        "numpy>=1.21",
        # Open3D 0.20 does not load without libusb and EGL; only Python 3.13 has no older wheel.
        f'open3d-cpu>=0.18,<0.20; {SMALL_WHEEL} and python_version < "3.13"',
        f'open3d-cpu; {SMALL_WHEEL} and python_version >= "3.13"',
        f"open3d>=0.18; {OTHER_PLATFORMS}",
        "pillow",
        "pycollada",
        "pyyaml",
        "rich",
        "rosbags>=0.11.11",
        "scipy",
        "transforms3d",
        'trimesh>=4; python_version >= "3.11"',
        'trimesh>=4,<5; python_version < "3.11"',  # 5 does not load with Humble's numpy 1.21
    ],
    extras_require={
        "fast": ["numba>=0.57"],
        "ros": ["ros-rclpy[fastrtps]", "ros-std-srvs", *(f"ros-{n}-msgs" for n in ROS_WHEELS)],
        "test": ["mcap", "pytest"],
    },
    entry_points={"console_scripts": ["ros-adds = ros_adds.cli.main:main"]},
    zip_safe=False,
)
