"""The planners, one in each file."""
