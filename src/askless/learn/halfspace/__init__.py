"""Fuzzy halfspaces: by covering, or through the infinite-dimensional polynomial kernel."""
