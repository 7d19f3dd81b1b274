"""The commands: arguments in, reports out."""
