"""An event names things in text, so that it outlives them."""

from django.db import models

from dra_web.accounts.models import User


class Action(models.TextChoices):
    UPLOADED = "uploaded"
    RAN = "ran"
    CANCELLED = "cancelled"
    CREATED = "created"
    CHANGED = "changed"
    DELETED = "deleted"
    REVOKED = "revoked"


class EventQuerySet(models.QuerySet["Event"]):
    def visible_to(self, user: User) -> "EventQuerySet":
        """What happens to accounts and tokens is for admins."""
        return self if user.is_admin else self.exclude(cluster="")


class Event(models.Model):
    time = models.DateTimeField(auto_now_add=True, db_index=True)
    author = models.CharField(max_length=150)
    action = models.CharField(max_length=10, choices=Action)
    cluster = models.TextField(blank=True, help_text="Empty for accounts and tokens.")
    subject = models.TextField(help_text="What it was done to.")

    objects = EventQuerySet.as_manager()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.author} {self.action} {self.subject}"
