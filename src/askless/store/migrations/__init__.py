"""Brings a file of any released version to the newest. Live code knows only that one."""

from askless.store.migrations import v1_results, v2_jobs

MIGRATIONS = [v1_results.SCRIPT, v2_jobs.SCRIPT]
"""The first takes an empty file to version 1, and so on. Never change one that was released."""
