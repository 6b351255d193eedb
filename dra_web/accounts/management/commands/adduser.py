"""`dra-web manage adduser`."""

from argparse import ArgumentParser
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError

from dra_web.accounts.models import Role, User
from dra_web.accounts.users import save_user
from dra_web.activity.recording import COMMAND_LINE


class Command(BaseCommand):
    help = "Make an account without a password, or change an account's role."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--role", choices=[name.lower() for name in Role.names], required=True)

    def handle(self, *_: object, **options: Any) -> None:
        user = User.objects.filter(username=options["name"]).first() or User(username=options["name"])
        user.role = Role[options["role"].upper()]
        try:
            user.full_clean(exclude=["password"])
        except ValidationError as error:
            raise CommandError(error.messages[0], returncode=2) from None
        save_user(user, COMMAND_LINE)
        self.stdout.write(f"{user} has the {options['role']} role. `dra-web token link --user {user}` lets them in.")
