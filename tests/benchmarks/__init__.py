"""Benchmarks. Each `bench_NAME.py` has a one-line docstring and a `run(seed)` that yields `Figure`s."""
