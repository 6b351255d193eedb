"""Clusters and what they hold, at every revision."""
