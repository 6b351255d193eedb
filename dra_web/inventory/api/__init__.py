"""The inventory over REST."""
