"""A table whose calls are made by workers, and one too large to be in one place."""
