#!/usr/bin/env python
"""Django's commands from a checkout. An installed copy has them as `dra-web manage`."""

from django.core.management import execute_from_command_line

from dra_web.startup import setup_django

if __name__ == "__main__":
    setup_django()
    execute_from_command_line()
