"""People, and the secrets that stand for them. Only a secret's hash is stored."""

import hashlib
from datetime import datetime

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.utils import timezone

LONGEST_TOKEN_NAME = 100


class Role(models.IntegerChoices):
    """Each can do all that the ones before it can."""

    VIEWER = 1  # Reads.
    OPERATOR = 2  # Uploads, runs and cancels.
    ADMIN = 3  # Deletes clusters and manages people.


class User(AbstractUser):
    role = models.PositiveSmallIntegerField(choices=Role, default=Role.VIEWER)

    @property
    def role_name(self) -> str:
        return self.get_role_display().lower()

    @property
    def state(self) -> str:
        return self.role_name if self.is_active else "disabled"

    @property
    def can_operate(self) -> bool:
        return self.role >= Role.OPERATOR

    @property
    def is_admin(self) -> bool:
        return self.role >= Role.ADMIN


def digest_of(secret: str) -> str:
    """A quick hash is enough: the secrets are long and random."""
    return hashlib.sha256(secret.encode()).hexdigest()


class TokenQuerySet(models.QuerySet["Token"]):
    def usable(self, now: datetime) -> "TokenQuerySet":
        return self.filter(revoked=None, user__is_active=True).exclude(expires__lte=now)


class Token(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=LONGEST_TOKEN_NAME)
    digest = models.CharField(max_length=64, unique=True)
    read_only = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)
    expires = models.DateTimeField(null=True, blank=True)
    revoked = models.DateTimeField(null=True, blank=True)

    objects = TokenQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    @property
    def state(self) -> str:
        if self.revoked:
            return "revoked"
        return "expired" if self.expires and self.expires <= timezone.now() else "active"


class SignInLink(models.Model):
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, unique=True)
    expires = models.DateTimeField()

    def __str__(self) -> str:
        return f"sign-in link for {self.user}"
