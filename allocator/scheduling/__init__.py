"""Node choice for pods and groups of pods."""
