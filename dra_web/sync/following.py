"""The loop of `dra-web sync`: it gathers the watchers' news, and stores it in batches."""

import logging
import queue
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from allocator.model.errors import InputError
from dra_web.history.retention import PRUNE_SECONDS, prune
from dra_web.inventory.importing import import_upload
from dra_web.inventory.models import Cluster, Feed, StoredObject
from dra_web.runs.automatic import ensure_baseline
from dra_web.sync import feeds
from dra_web.sync.connection import Connection
from dra_web.sync.mirror import Mirror
from dra_web.sync.resources import RESOURCES, Resource
from dra_web.sync.status import Status, WatchHealth
from dra_web.sync.watching import News, Objects, Watcher

BATCH_SECONDS = 0.5  # The least time between two revisions. A change after a quiet spell does not wait.
HEARTBEAT_SECONDS = 5
_SETTLING_SECONDS = 0.05  # A pod and its claim tend to change together.
AUTHOR = "sync"

logger = logging.getLogger(__name__)


class Follower:
    def __init__(self, server: Connection, name: str, say: Callable[[str], None], *, replace: bool = False) -> None:
        self._server = server
        self._name = name
        self._say = say
        self._replace = replace
        self._news: queue.SimpleQueue[News | Exception] = queue.SimpleQueue()
        self._stop = threading.Event()
        self._health = WatchHealth()
        self._reported = Status("", [], [])
        self._refusal = ""  # Why the changes that wait cannot be stored.
        self._next_batch = self._next_heartbeat = self._next_pruning = 0.0

    def stop(self) -> None:
        self._stop.set()

    def run(self, *, once: bool = False) -> None:
        """Nothing is stored, and no earlier sync is displaced, until all has been listed."""
        feeds.check_free(self._name, self._server.server, replace=self._replace)
        self._say(f"Listing what {self._server.server} has…")
        for resource in RESOURCES:
            threading.Thread(target=self._watch, args=[resource], name=resource.name, daemon=True).start()
        try:
            lists = self._first_lists()
            if not self._stop.is_set():
                self._follow(lists, once)
        finally:
            self.stop()

    def _watch(self, resource: Resource) -> None:
        try:
            Watcher(self._server, resource, self._news.put).run(self._stop)
        except Exception as fault:  # noqa: BLE001 - The main thread raises it. A dead watch must not pass for a quiet one.
            self._news.put(fault)

    def _gather(self, seconds: float) -> list[Objects]:
        """Waits that long at most for news, and then a moment for more."""
        try:
            gathered = [self._news.get(timeout=seconds)]
        except queue.Empty:
            return []
        self._stop.wait(max(_SETTLING_SECONDS, self._next_batch - time.monotonic()))
        gathered += [self._news.get() for _ in range(self._news.qsize())]
        objects = []
        for news in gathered:
            if isinstance(news, Exception):
                raise news
            if isinstance(news, Objects):
                objects.append(news)
                continue
            self._health.take(news)
            if self._health.shows_removal(news):
                objects.append(Objects(news.resource, {}, is_complete=True))
        return objects

    def _first_lists(self) -> list[Objects]:
        lists: list[Objects] = []
        while not (self._stop.is_set() or self._health.is_ready(self._server.server)):
            lists += self._gather(BATCH_SECONDS)
        return lists

    def _follow(self, news: list[Objects], once: bool) -> None:
        self._feed, is_foreign = feeds.take_over(self._name, self._server.server, replace=self._replace)
        self._cluster = self._feed.cluster
        rows = StoredObject.objects.current(self._cluster).filter(derived=False).order_by()
        self._mirror = Mirror(rows.values_list("kind", "key", "body").iterator())
        # Nothing may stay of a kind that the server no longer has, nor of any kind from another source.
        optional_absent = [each for each in RESOURCES if each.name in self._health.absent and not each.is_essential]
        news[:0] = [Objects(each, {}, is_complete=True) for each in (RESOURCES if is_foreign else optional_absent)]
        try:
            self._step(news)
            self._next_batch = 0.0  # The first lists took long, but that is no sign of a busy cluster.
            self._say(self._summary())
            while not (once or self._stop.is_set()):
                self._step_or_wait(self._gather(BATCH_SECONDS))
        finally:
            with suppress(OperationalError, InterfaceError):
                self._held().update(is_stopped=True)
        if once and self._refusal:
            raise InputError(self._refusal)

    def _summary(self) -> str:
        cluster, counts = self._cluster, self._cluster.counts
        held = ", ".join(f"{count:,} {kind}" for kind, count in sorted(counts.items())) or "nothing"
        return f"{cluster} is in step with {self._server.server} at revision {cluster.revision}: {held}."

    def _held(self) -> QuerySet[Feed]:
        return Feed.objects.filter(pk=self._feed.pk, holder=self._feed.holder)

    def _step_or_wait(self, news: list[Objects]) -> None:
        try:
            self._step(news)
        except (OperationalError, InterfaceError) as error:
            logger.warning("The database is out of reach; changes wait for it: %s", error)
            connection.close()
            self._stop.wait(1)

    def _step(self, news: list[Objects]) -> None:
        while news:
            self._mirror.take(news.pop(0))
        began = time.monotonic()
        if self._mirror.has_changes and began >= self._next_batch:
            self._store()
            # Other writers get at least half of the time, however busy the cluster is.
            self._next_batch = began + max(BATCH_SECONDS, min(2 * (time.monotonic() - began), 2 * HEARTBEAT_SECONDS))
        if self._report() or began >= self._next_heartbeat:
            self._heartbeat()
        if began >= self._next_pruning:
            self._next_pruning = began + PRUNE_SECONDS
            prune(self._cluster)

    def _store(self) -> None:
        while self._mirror.has_changes:
            try:
                with transaction.atomic():
                    feeds.check_held(self._feed)
                    import_upload(self._cluster, self._mirror.upload(), author=AUTHOR)
                    self._update_feed()
            except feeds.DisplacedError:
                raise
            except InputError as error:
                if not self._mirror.set_aside(error):
                    self._refusal = f"the changes cannot be stored: {error}"
                    return
            else:
                self._mirror.mark_stored()
        self._refusal = ""

    def _report(self) -> bool:
        """Says what is new about the connection, and returns whether anything is."""
        old, new = self._reported, self._status()
        self._reported = new
        if new.problem != old.problem:
            self._say(f"Out of step, and keeping what is stored: {new.problem}." if new.problem else "In step again.")
        if absent := [name for name in new.absent if name not in old.absent]:
            self._say(f"The server has no {', '.join(absent)}.")
        for warning in new.warnings:
            if warning not in old.warnings:
                self._say(f"Warning: {warning}")
        return new != old

    def _status(self) -> Status:
        problem = self._health.problem or (self._refusal if self._mirror.has_changes else "")
        return Status(problem, self._health.absent, self._health.warnings(self._mirror.unreadable))

    def _update_feed(self) -> None:
        status, now = self._status(), timezone.now()
        fields = {"heartbeat": now, **status._asdict()}
        if not (status.problem or self._health.is_listing):
            fields["current_at"] = now
        if not self._held().update(**fields):
            raise feeds.DisplacedError(self._name)

    def _heartbeat(self) -> None:
        self._update_feed()
        self._next_heartbeat = time.monotonic() + HEARTBEAT_SECONDS
        if cluster := Cluster.objects.filter(pk=self._cluster.pk).first():
            ensure_baseline(cluster)  # So that /metrics has causes while nobody looks at a page.
