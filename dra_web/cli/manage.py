"""`dra-web manage`."""

import click


@click.command("manage", context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(arguments: tuple[str, ...]) -> None:
    """Run one of Django's commands, such as changepassword."""
    from django.core.management import execute_from_command_line

    from dra_web.startup import setup_django

    setup_django()
    execute_from_command_line(["dra-web manage", *arguments])
