"""Where records go, and what must not be overwritten."""
