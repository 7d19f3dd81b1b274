"""Samples, evidence, mixtures and drift detection. Knows nothing of costs or plans."""
