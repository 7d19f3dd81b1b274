"""Learning a short, cheap rule from a labelled table."""
