"""From result folders and tables of outcomes to a tolerance for each object."""
