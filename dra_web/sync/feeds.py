"""Which sync may write to a cluster: the one that started last."""

import secrets

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from allocator.model.errors import InputError
from dra_web.inventory.models import Cluster, Feed, StoredObject


class DisplacedError(InputError):
    def __init__(self, cluster: str) -> None:
        super().__init__(f"{cluster} was deleted, uploaded to or taken over by another sync, so this one stops")


def check_free(name: str, server: str, *, replace: bool) -> bool:
    """Returns whether the cluster holds objects from elsewhere, which only `replace` allows."""
    try:
        Cluster(name=name).clean_fields()
    except ValidationError as error:
        raise InputError(" ".join(error.messages), field="--cluster") from None
    cluster = Cluster.objects.filter(name=name).first()
    if cluster is None or not StoredObject.objects.current(cluster).exists():
        return False
    source = cluster.live.server if cluster.live else "uploads"
    if source != server and not replace:
        raise InputError(f"{name} holds objects from {source}; name another --cluster, or give --replace")
    return source != server


@transaction.atomic
def take_over(name: str, server: str, *, replace: bool) -> tuple[Feed, bool]:
    """Returns the feed, and what `check_free` does."""
    cluster, _ = Cluster.objects.select_for_update().get_or_create(name=name)
    is_foreign = check_free(name, server, replace=replace)
    fields = {"server": server, "holder": secrets.token_hex(8), "heartbeat": timezone.now(), "is_stopped": False}
    feed, _ = Feed.objects.update_or_create(cluster=cluster, defaults=fields | {"problem": "it has just started"})
    return feed, is_foreign


def check_held(feed: Feed) -> None:
    """Call it in a transaction. The cluster stays locked, so that nobody can take it over meanwhile."""
    is_there = Cluster.objects.select_for_update().filter(pk=feed.pk).first()
    if not (is_there and Feed.objects.filter(pk=feed.pk, holder=feed.holder).exists()):
        raise DisplacedError(feed.cluster.name)
