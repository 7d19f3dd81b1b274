"""Keeps paid results on disk, so that none is bought twice."""
