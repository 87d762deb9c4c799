"""A simulated mocap and estimator, to try the node without hardware."""
