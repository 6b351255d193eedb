"""Loads Django, for the few commands that need it."""

import os

import django


def setup_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "dra_web.settings"
    django.setup()
