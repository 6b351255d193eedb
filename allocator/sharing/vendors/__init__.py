"""Each module here lists its back ends in VENDORS."""
