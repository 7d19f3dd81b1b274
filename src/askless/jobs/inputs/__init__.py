"""From what a user names to one stream of records."""
