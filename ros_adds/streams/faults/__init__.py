"""The faults of trackers, each a step between the timeline and the pose buffer.

A step takes samples with `add`, and hands them on to its sink, mended or as a hidden body.
"""
