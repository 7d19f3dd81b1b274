"""Each goal says which rows to buy in each round, and what the result is."""
