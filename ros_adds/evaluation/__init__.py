"""Pairs estimates with ground truth, scores them and keeps the totals."""
