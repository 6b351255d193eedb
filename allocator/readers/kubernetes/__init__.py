"""Kubernetes objects: which kinds are read, in which versions, and what makes one unusable."""
