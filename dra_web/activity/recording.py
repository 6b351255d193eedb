"""Writes events, in the same transaction as the change that they describe."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone

from dra_web.activity.models import Action, Event
from dra_web.inventory.models import Revision
from dra_web.runs.models import Run

COMMAND_LINE = "(command line)"  # No account can have this name.
_FILES_NAMED = 3


def record(author: str, action: Action, subject: str, cluster: str = "") -> None:
    Event.objects.create(author=author, action=action, subject=subject, cluster=cluster)


def forget_old_events() -> None:
    Event.objects.filter(time__lt=timezone.now() - timedelta(days=settings.ACTIVITY_DAYS)).delete()


def on_revision(instance: Revision, created: bool, **_: object) -> None:
    """A live cluster's changes come from no file and no person, and are in its history alone."""
    if not (created and instance.author and instance.files):
        return
    names, more = instance.files[:_FILES_NAMED], len(instance.files[_FILES_NAMED:])
    files = ", ".join(names) + (f" and {more:,} more" if more else "")
    counts = f"{instance.added:,} added, {instance.changed:,} changed, {instance.removed:,} removed"
    record(instance.author, Action.UPLOADED, f"{files} as revision {instance.number}: {counts}", instance.cluster.name)


def on_run(instance: Run, created: bool, **_: object) -> None:
    if created and instance.author:
        subject = f"{instance} ({instance.kind}{', with a what-if' if instance.what_if else ''})"
        record(instance.author, Action.RAN, subject, instance.cluster.name)
