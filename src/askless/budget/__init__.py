"""Error budgets: shortcuts, and the ledger that bounds their mistakes."""
