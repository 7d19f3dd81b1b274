"""The tables that planning and learning read."""
