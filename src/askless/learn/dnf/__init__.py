"""Learning a 3-term DNF three ways, which trade rows for time."""
