"""The search for the first valid assignment, on bitsets of device positions. It knows nothing of Kubernetes objects."""
