"""Gives each record its decision, through the rule's own methods."""
