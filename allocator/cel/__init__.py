"""Device selectors."""
