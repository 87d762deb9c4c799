"""Geometry, timing and scoring. It knows no file, ROS message or clock."""
