"""Puts a recording in the order of its stamps."""
