"""Slice order: what a claim passes over, how the orderings compare, and slices that follow one."""
