"""What holds for the content of every message, however it is read."""

from ros_adds import limits
from ros_adds.errors import InputError


def clean_name(name: str) -> str:
    """tf2 ignores a leading slash, which ROS 1 frames often have."""
    return name.lstrip("/")[: limits.NAME_LENGTH]


def check_pose_count(count: int) -> None:
    if count > limits.POSES_IN_MESSAGE:
        raise InputError(
            f"a message holds {count:,} poses; the limit is {limits.POSES_IN_MESSAGE:,}. "
            "Publish only the objects of interest."
        )
