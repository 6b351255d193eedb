"""The record of who uploaded, ran, changed or deleted what."""
