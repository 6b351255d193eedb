"""The values that every other part of the engine shares."""
