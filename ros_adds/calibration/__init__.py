"""Finds the clocks' offset and drift, and the transforms in

(camera(t′) · camera_offset)⁻¹ · world_offset · body(t′) · object_offset = estimate(t)
t′ = t + time_offset + time_drift · (t − time_reference)
"""
