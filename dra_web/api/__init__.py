"""What the REST endpoints of every app share."""
