"""Learns what a gripper tolerates from grasps that were tried."""
