"""Files that describe one node: a module for each format."""
