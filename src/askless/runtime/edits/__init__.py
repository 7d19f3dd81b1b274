"""Notices that a check was edited, so that it never gets the old one's results."""
