"""Making, checking and ending API tokens and one-time sign-in links."""

import secrets
from datetime import timedelta

from django.contrib.auth.hashers import make_password
from django.urls import reverse
from django.utils import timezone

from allocator.model.errors import InputError
from dra_web.accounts.models import LONGEST_TOKEN_NAME, Role, SignInLink, Token, User, digest_of
from dra_web.activity.models import Action
from dra_web.activity.recording import COMMAND_LINE, record

OWNER_NAME = "admin"
LINK_LIFETIME = timedelta(hours=24)


def owner() -> User:
    """The account of whoever can run commands on the server. It has no password until one is set."""
    defaults = {"role": Role.ADMIN, "password": make_password(None)}
    return User.objects.get_or_create(username=OWNER_NAME, defaults=defaults)[0]


def create_token(
    user: User, name: str, *, read_only: bool = False, lifetime: timedelta | None = None, author: str = COMMAND_LINE
) -> str:
    """Returns the secret, which cannot be had again."""
    if not 0 < len(name) <= LONGEST_TOKEN_NAME:
        raise InputError(f"a token's name has 1 to {LONGEST_TOKEN_NAME} characters")
    secret = f"dra_{secrets.token_urlsafe(32)}"
    expires = None if lifetime is None else timezone.now() + lifetime
    user.tokens.create(name=name, digest=digest_of(secret), read_only=read_only, expires=expires)
    record(author, Action.CREATED, f"{'read-only ' if read_only else ''}token {name} of {user}")
    return secret


def find_token(secret: str) -> Token | None:
    return Token.objects.usable(timezone.now()).select_related("user").filter(digest=digest_of(secret)).first()


def revoke_token(token: Token, author: str = COMMAND_LINE) -> None:
    if Token.objects.filter(pk=token.pk, revoked=None).update(revoked=timezone.now()):
        record(author, Action.REVOKED, f"token {token} of {token.user}")


def revoke_tokens(user: User, name: str) -> int:
    """Returns how many tokens had that name."""
    tokens = list(user.tokens.filter(name=name, revoked=None))
    for token in tokens:
        revoke_token(token)
    return len(tokens)


def create_sign_in_path(user: User) -> str:
    secret, now = secrets.token_urlsafe(32), timezone.now()
    SignInLink.objects.filter(expires__lte=now).delete()
    SignInLink.objects.create(user=user, digest=digest_of(secret), expires=now + LINK_LIFETIME)
    return reverse("sign-in-link", args=[secret])


def redeem_sign_in_link(secret: str) -> User | None:
    links = SignInLink.objects.filter(digest=digest_of(secret), expires__gt=timezone.now(), user__is_active=True)
    link = links.select_related("user").first()
    # Of two requests that both found it, only one deletes a row.
    return link.user if link and links.delete()[0] else None
