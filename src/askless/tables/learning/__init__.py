"""Which rows to buy so as to learn, and what to propose for the others. It affects only cost."""
