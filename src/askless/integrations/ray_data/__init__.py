"""The parts of `integrations.ray`, which need Ray to be imported."""
