"""Poses in files: tables, trackers' exports and matrices."""
