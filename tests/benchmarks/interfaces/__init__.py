"""The parts of the benchmark of every interface."""
