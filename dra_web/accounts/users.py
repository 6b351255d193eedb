"""Changes to accounts, each with its record."""

from dra_web.accounts.models import SignInLink, User
from dra_web.activity.models import Action
from dra_web.activity.recording import record


def save_user(user: User, author: str) -> None:
    """Stores a new account, which has no password yet, or a change of role or state."""
    is_new = user.pk is None
    if is_new:
        user.set_unusable_password()
    user.save()
    record(author, Action.CREATED if is_new else Action.CHANGED, f"user {user} ({user.state})")


def revoke_password(user: User, author: str) -> None:
    """That ends the user's sessions too, and any link that may have gone to the wrong person."""
    SignInLink.objects.filter(user=user).delete()
    user.set_unusable_password()
    user.save()
    record(author, Action.REVOKED, f"the password of {user}")
