"""What would place a group that no domain takes, and how large a group a domain could take."""
