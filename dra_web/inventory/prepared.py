"""Values made from a whole cluster, kept in the file cache so that any process can bring them up to date."""

from contextlib import suppress
from operator import attrgetter
from typing import TypeVar

from django.core.cache import cache
from msgspec import DecodeError, msgpack

from allocator.model.base import decode_hook
from dra_web.inventory.models import Cluster

T = TypeVar("T")


def read_prepared(cluster: Cluster, name: str, kind: type[T]) -> T | None:
    """It may be of any revision."""
    stored = cache.get(_key(cluster, name))
    try:
        return None if stored is None else msgpack.decode(stored, type=kind, dec_hook=decode_hook)
    except DecodeError:  # A worker that has yet to be upgraded wrote it.
        return None


def write_prepared(cluster: Cluster, name: str, value: object) -> None:
    """A look at the past does not displace the present."""
    if not cluster.past:
        with suppress(OSError):  # A full disk makes pages slower, but need not fail them.
            cache.set(_key(cluster, name), msgpack.encode(value, enc_hook=attrgetter("text")))


def _key(cluster: Cluster, name: str) -> str:
    """The time of creation tells apart clusters that had one id."""
    return f"{cluster.pk}:{cluster.created.isoformat()}:{name}"
