"""Which shortcuts to take on a stream. A poor choice costs money, never the guarantee."""
