"""Samples, planners and the price of a plan. Knows nothing of clocks or files."""
