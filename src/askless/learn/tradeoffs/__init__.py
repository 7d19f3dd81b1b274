"""Measure err(m, τ): the least error within m labelled rows and τ seconds."""
