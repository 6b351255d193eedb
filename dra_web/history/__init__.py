"""Earlier revisions: comparing, charting, exporting and forgetting them. docs/history.md describes it."""
