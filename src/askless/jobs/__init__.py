"""Runs a rule over files, with a journal and workers."""
