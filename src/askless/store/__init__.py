"""What was paid for: results, their costs and a job's decisions, in one kind of SQLite file."""
