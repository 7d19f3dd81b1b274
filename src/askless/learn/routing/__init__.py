"""Learn which action to pick, hearing only whether each pick worked."""
