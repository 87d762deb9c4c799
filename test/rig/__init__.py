"""What tests and benchmarks share: reference formulas, messages, bags and a live node."""
