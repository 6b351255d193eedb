"""Connects the conformance runner to the engine's public API."""
