"""The faults of trackers. Each filter takes samples of one segment, and gives them back mended.

A filter may hold the last ones back until later ones explain them. A compiled loop finds the few
samples that need a decision, and plain Python makes it.
"""
