"""Stamped poses as they come from topics, cleaned and kept for look-up."""
