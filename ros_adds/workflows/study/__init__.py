"""From a study's file to its tables."""
