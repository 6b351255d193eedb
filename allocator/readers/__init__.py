"""Bytes to objects and node facts, one module per format."""
