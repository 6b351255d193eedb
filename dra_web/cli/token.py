"""`dra-web token`."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING

import click

from allocator.model.errors import InputError
from dra_web.cli.shared import options
from dra_web.cli.shared.output import printable

if TYPE_CHECKING:
    from dra_web.accounts.models import User


def _find_user(name: str | None) -> User:
    from dra_web.startup import open_database

    open_database()

    from dra_web.accounts.credentials import OWNER_NAME, owner
    from dra_web.accounts.models import User

    user = owner() if name in (None, OWNER_NAME) else User.objects.filter(username=name).first()
    if user is None:
        raise InputError(f"there is no user called {name!r}", field="--user")
    return user


def _find_active_user(name: str | None) -> User:
    user = _find_user(name)
    if not user.is_active:
        raise InputError(f"{user} is disabled; an admin can enable the account under Account, Users", field="--user")
    return user


user_option = click.option("--user", "user_name", metavar="NAME", help="Whose it is. The default is admin.")


@click.group("token")
def command() -> None:
    """Make and revoke API tokens and sign-in links. Run it where the server's data is."""


@command.command()
@click.argument("name")
@user_option
@click.option("--read-only", is_flag=True, help="It can neither upload nor start runs.")
@click.option("--days", type=click.IntRange(1, 36500), help="Days until it expires. By default it does not.")
def create(name: str, user_name: str | None, read_only: bool, days: int | None) -> None:
    """Print a new API token. Only its hash is kept, so it cannot be shown again."""
    user = _find_active_user(user_name)

    from dra_web.accounts.credentials import create_token

    click.echo(create_token(user, name, read_only=read_only, lifetime=timedelta(days) if days else None))


@command.command("list")
@user_option
def list_tokens(user_name: str | None) -> None:
    """List the tokens that still work."""
    user = _find_user(user_name)

    from django.utils import timezone

    for token in user.tokens.usable(timezone.now()):
        expiry = f"expires {token.expires:%Y-%m-%d}" if token.expires else "does not expire"
        access = "read-only" if token.read_only else "read-write"
        click.echo(f"{printable(token.name)}\t{access}\t{expiry}")


@command.command()
@click.argument("name")
@user_option
def revoke(name: str, user_name: str | None) -> None:
    """End every token of that name."""
    user = _find_user(user_name)

    from dra_web.accounts.credentials import revoke_tokens

    if not revoke_tokens(user, name):
        raise InputError(f"{user} has no token called {name!r}")


@command.command()
@user_option
@options.url
def link(user_name: str | None, url: str) -> None:
    """Print a sign-in link that works once."""
    user = _find_active_user(user_name)

    from dra_web.accounts.credentials import create_sign_in_path

    click.echo(url.rstrip("/") + create_sign_in_path(user))
