"""The public objects, which join the layers below."""
