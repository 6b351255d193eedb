"""The annotations in which HAMi keeps its state."""
