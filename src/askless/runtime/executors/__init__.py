"""The ways to run a rule: by row, in batches, on dataframes and on an event loop."""
