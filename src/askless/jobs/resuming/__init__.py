"""What one start of a job leaves for the next."""
