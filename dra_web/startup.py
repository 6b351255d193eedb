"""Loads Django, for the few commands that need it."""

import fcntl
import os

import django
from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection

from allocator.model.errors import InputError


def setup_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "dra_web.settings"
    django.setup()


def open_database() -> None:
    """Loads Django and brings the database up to date."""
    setup_django()
    try:
        # Commands that start together take turns.
        with (settings.DATA_DIR / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if connection.vendor == "postgresql":  # Also those on other machines. Closing releases it.
                connection.cursor().execute("SELECT pg_advisory_lock(hashtext('dra-web migrate'))")
            call_command("migrate", verbosity=0, skip_checks=True)
            connection.close()
    except DatabaseError as error:
        raise InputError(f"the database cannot be used: {error}".strip()) from None
