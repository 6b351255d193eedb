"""`dra-web manage`."""

import click

# The others leave the database as it is, so that they can inspect or repair it.
_ACCOUNT_COMMANDS = ("adduser", "changepassword", "axes_")


@click.command("manage", context_settings={"ignore_unknown_options": True}, add_help_option=False)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def command(arguments: tuple[str, ...]) -> None:
    """Run one of Django's commands, such as adduser or changepassword."""
    from django.core.management import execute_from_command_line

    from dra_web.startup import open_database, setup_django

    if arguments and arguments[0].startswith(_ACCOUNT_COMMANDS):
        open_database()
    else:
        setup_django()
    execute_from_command_line(["dra-web manage", *arguments])
