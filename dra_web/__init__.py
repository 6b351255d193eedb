"""The dashboard, REST API and command line."""
