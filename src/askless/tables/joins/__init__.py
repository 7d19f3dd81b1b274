"""A join is a table of the pairs that are worth asking about."""
