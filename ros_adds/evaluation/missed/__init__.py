"""Finds the frames that an estimator owed and did not send."""
