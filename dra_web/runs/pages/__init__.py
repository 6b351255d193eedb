"""The pages that start runs and show their results."""
