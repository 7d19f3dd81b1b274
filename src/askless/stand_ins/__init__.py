"""Stand-ins predict checks from cheap features of an item, and learn from each answer bought."""
