"""Questions answered by running the scheduler: fixes, capacity, slice order, scale-up, lint."""
