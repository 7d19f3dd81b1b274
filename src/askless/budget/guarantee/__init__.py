"""All that the proofs rest on."""
