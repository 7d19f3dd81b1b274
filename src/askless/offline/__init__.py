"""Work on traces and logs: plan, record, replay, frontier and adversary."""
