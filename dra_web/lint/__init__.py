"""Lint and the selector tester, as pages and endpoints."""
