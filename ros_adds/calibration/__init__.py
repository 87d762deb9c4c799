"""Finds the clock offset and the two transforms in

camera_offset⁻¹ · body(t + time_offset) · object_offset = estimate(t)
"""
