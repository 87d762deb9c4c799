"""Datasets and result files of the BOP benchmark, which are in millimetres."""
