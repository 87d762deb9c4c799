"""The errors between two poses of a model, and their statistics."""
