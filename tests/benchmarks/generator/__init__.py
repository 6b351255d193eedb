"""Seeded, API-valid DRA clusters. The same arguments give the same bytes."""

from tests.benchmarks.generator.cluster import generate

__all__ = ["generate"]
