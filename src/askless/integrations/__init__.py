"""askless inside other systems. Each module needs the extra of the same name."""
