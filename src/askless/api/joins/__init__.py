"""Joins, as a thin layer over tables."""
