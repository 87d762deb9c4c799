"""Why and where an estimator fails."""
