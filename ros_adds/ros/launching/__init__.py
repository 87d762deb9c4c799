"""What the launch files share.

`ros2 launch` runs them in the system's Python, so nothing here may import a library beyond numpy.
"""
