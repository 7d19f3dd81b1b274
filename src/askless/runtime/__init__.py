"""Checks, and thin executors over one decision core."""
