"""Runs and uploads over REST."""
