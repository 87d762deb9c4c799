"""Reads bags, also those that are split, compressed, without metadata, or cut off by a crash.

rosbags refuses a damaged container, so the three containers are walked here and only the messages
in them are left to it.
"""
