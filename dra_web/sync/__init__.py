"""Following a live cluster, read-only. docs/live-clusters.md describes it."""
