"""Benchmarks, which are not tests. `python -m tests.bench` runs them all."""
