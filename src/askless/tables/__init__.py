"""Whole tables: items that are all at hand, held as arrays, and the goals that buy from them."""
