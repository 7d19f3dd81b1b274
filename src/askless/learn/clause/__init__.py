"""Learning an `or` of live checks online, from true answers that arrive later."""
