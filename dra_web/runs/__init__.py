"""Jobs that a worker runs, and their results."""
