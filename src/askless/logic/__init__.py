"""Expressions, three-valued evaluation and certificates. Knows nothing of cost."""
