"""What calls are expected to cost, and what they have cost so far."""
