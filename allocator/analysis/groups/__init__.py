"""What would place a group that no domain takes."""
