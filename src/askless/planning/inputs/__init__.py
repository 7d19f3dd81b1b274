"""What planners know of the items: traces, logs with blanks, and probabilities."""
