"""A cluster's objects and node files at every revision, and the summaries that pages read."""

from datetime import timedelta
from functools import cached_property
from typing import ClassVar, Self, TypeVar

from django.core.validators import RegexValidator
from django.db import models
from django.db.models import Q
from django.db.models.functions import Length
from django.utils import timezone

from allocator import readers
from allocator.analysis.occupancy import NodeSummary, TypeUsage
from allocator.model import claims, pods, slices
from allocator.model.base import from_json, from_plain
from allocator.model.facts import NodeFile
from allocator.model.meta import KubernetesObject

CLUSTER_NAME = r"[A-Za-z0-9][A-Za-z0-9._-]*"
# Only a query that repeats this uses the index on `since`, which SQLite would otherwise prefer to far better ones.
AFTER_FIRST = Q(since__gt=1)


class Cluster(models.Model):
    name = models.CharField(
        max_length=100,
        unique=True,
        validators=[
            RegexValidator(rf"\A{CLUSTER_NAME}\Z", "Use letters, digits, '.', '_' and '-', from a letter or digit.")
        ],
    )
    created = models.DateTimeField(auto_now_add=True)
    # The rest repeats the newest Revision, so that a list of clusters is one query.
    revision = models.PositiveIntegerField(default=0, editable=False, help_text="0 until the first import.")
    updated = models.DateTimeField(auto_now=True)
    counts = models.JSONField(default=dict, editable=False, help_text="Objects by kind.")
    pending_pods = models.PositiveIntegerField(default=0, editable=False)
    usage = models.JSONField(default=list, editable=False, help_text="Use of each device type.")
    shared_usage = models.JSONField(default=list, editable=False, help_text="Of the devices local to no node.")
    last_position = models.FloatField(default=0, editable=False)  # No stored object's is higher.

    past: "Revision | None" = None  # Set on a read-only view of one revision, whose `name` is NAME@REVISION.

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def types(self) -> list[TypeUsage]:
        return from_plain(self.usage, list[TypeUsage])

    @property
    def own_name(self) -> str:
        return self.name.partition("@")[0]

    @property
    def nodes(self) -> "VersionedQuerySet[Node]":
        return Node.objects.current(self)

    @property
    def live(self) -> "Feed | None":
        return None if self.past else getattr(self, "feed", None)


class Feed(models.Model):
    """The API server that a cluster's objects come from, and how its sync is doing."""

    SILENCE = timedelta(seconds=30)

    cluster = models.OneToOneField(Cluster, models.CASCADE, primary_key=True)
    server = models.TextField()
    holder = models.CharField(max_length=16)  # Tells one run of `dra-web sync` from another.
    heartbeat = models.DateTimeField()
    is_stopped = models.BooleanField(default=False)
    current_at = models.DateTimeField(null=True, help_text="When the inventory was last known to be in step.")
    problem = models.TextField(blank=True)
    absent = models.JSONField(default=list, help_text="Resources that the server does not have.")
    warnings = models.JSONField(default=list)

    def __str__(self) -> str:
        return self.server

    @property
    def is_running(self) -> bool:
        return not self.is_stopped and timezone.now() - self.heartbeat < self.SILENCE

    @property
    def why_not_current(self) -> str:
        if self.is_running:
            return self.problem
        return "sync was stopped" if self.is_stopped else "sync has fallen silent"

    @property
    def is_current(self) -> bool:
        return not self.why_not_current


class Revision(models.Model):
    """What one import did."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField()
    created = models.DateTimeField(auto_now_add=True)
    author = models.CharField(max_length=150, blank=True)
    files = models.JSONField(default=list)
    read = models.JSONField(default=dict, help_text="Objects by kind, and node files by format.")
    skipped = models.JSONField(default=dict, help_text="Objects of kinds that play no part, by kind.")
    warnings = models.JSONField(default=list)
    added = models.PositiveIntegerField(default=0)
    changed = models.PositiveIntegerField(default=0)
    removed = models.PositiveIntegerField(default=0)
    usage = models.JSONField(default=list, help_text="Use of each device type afterwards.")
    counts = models.JSONField(default=dict, help_text="Objects by kind afterwards.")
    pending_pods = models.PositiveIntegerField(default=0)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["cluster", "number"], name="one_revision_of_each_number")]

    def __str__(self) -> str:
        return f"revision {self.number}"

    @property
    def address(self) -> str:
        """Takes the place of the cluster's name in any address."""
        return f"{self.cluster.own_name}@{self.number}"

    @property
    def summary(self) -> str:
        counts = {"added": self.added, "changed": self.changed, "removed": self.removed}
        return ", ".join(f"{count:,} {verb}" for verb, count in counts.items() if count) or "None changed"


Row = TypeVar("Row", bound="Versioned")


class VersionedQuerySet(models.QuerySet[Row]):
    def current(self, cluster: Cluster) -> Self:
        return self.at(cluster, cluster.revision) if cluster.past else self.filter(cluster=cluster, until=None)

    def at(self, cluster: Cluster, revision: int) -> Self:
        """Unlike `current`, this gives the same rows while an import commits."""
        return self.filter(Q(until=None) | Q(until__gt=revision), cluster=cluster, since__lte=revision)


class Versioned(models.Model):
    """Valid from revision `since` up to but not including `until`. A change ends one row and starts another."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="+", db_index=False)
    since = models.PositiveIntegerField()
    until = models.PositiveIntegerField(null=True)

    class Meta:
        abstract = True


class KindManager(models.Manager[Row]):
    def get_queryset(self) -> VersionedQuerySet[Row]:
        rows: VersionedQuerySet[Row] = VersionedQuerySet(self.model, using=self._db)
        kind = getattr(self.model, "KIND", None)
        return rows.filter(kind=kind) if kind else rows

    def current(self, cluster: Cluster) -> VersionedQuerySet[Row]:
        return self.get_queryset().current(cluster)

    def at(self, cluster: Cluster, revision: int) -> VersionedQuerySet[Row]:
        return self.get_queryset().at(cluster, revision)


class StoredObject(Versioned):
    """A Kubernetes object of any kind: its typed form as JSON, and the few columns that it is looked up by."""

    kind = models.TextField()
    key = models.TextField(help_text="`namespace/name`, or the name alone for a cluster-wide kind.")
    namespace = models.TextField(blank=True)
    name = models.TextField()
    node = models.TextField(blank=True)
    driver = models.TextField(blank=True)
    pool = models.TextField(blank=True)
    state = models.TextField(blank=True)
    family = models.TextField(null=True)  # noqa: DJ001 - Rows without one stay out of the index.
    derived = models.BooleanField(default=False, help_text="A pod that a workload would make; no file held it.")
    position = models.FloatField()  # File order within an ORDER_GROUP. Fractional, so one fits between two others.
    body = models.TextField()

    objects: ClassVar[KindManager[Self]] = KindManager()

    class Meta:
        ordering = ["key"]
        indexes = [
            models.Index(fields=["cluster", "kind", "key", "until", "since", "namespace"], name="object_by_key"),
            models.Index("cluster", "kind", Length("key"), "key", "until", "since", name="object_by_length"),
            models.Index(fields=["cluster", "kind", "node", "key", "until", "since"], name="object_by_node"),
            models.Index(fields=["cluster", "kind", "pool", "until", "since", "driver"], name="object_by_pool"),
            models.Index(fields=["cluster", "kind", "state", "key", "until", "since"], name="object_by_state"),
            models.Index(
                fields=["cluster", "kind", "family", "until"],
                name="object_by_family",
                condition=Q(family__isnull=False),
            ),
            models.Index(fields=["cluster", "since"], name="object_by_beginning", condition=AFTER_FIRST),
            models.Index(fields=["cluster", "until"], name="object_by_end", condition=Q(until__isnull=False)),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.key}"

    @cached_property
    def value(self) -> KubernetesObject:
        return from_json(self.body, readers.KINDS[self.kind])


class Slice(StoredObject):
    KIND = slices.ResourceSlice.KIND
    value: slices.ResourceSlice

    class State(models.TextChoices):
        LOCAL = "local"  # To one node.
        SHARED = "shared"
        PER_DEVICE = "per-device"  # Each device says which nodes reach it.

    class Meta:
        proxy = True


class DeviceClass(StoredObject):
    KIND = claims.DeviceClass.KIND
    value: claims.DeviceClass

    class Meta:
        proxy = True


class Claim(StoredObject):
    KIND = claims.ResourceClaim.KIND
    MANY_POOLS = "*"  # In `pool`, for a claim whose devices are in pools of several names.
    value: claims.ResourceClaim

    class State(models.TextChoices):
        PENDING = "pending"
        ALLOCATED = "allocated"

    class Meta:
        proxy = True


class Pod(StoredObject):
    KIND = pods.Pod.KIND
    value: pods.Pod

    class State(models.TextChoices):
        PENDING = "pending"  # Waits for a node.
        BOUND = "bound"
        FINISHED = "finished"

    class Meta:
        proxy = True


class Topology(models.Model):
    """What one node file says (hardware, kubelet settings or pinning), stored once however many nodes it serves."""

    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="topologies")
    digest = models.CharField(max_length=64)
    format = models.TextField()
    file = models.TextField(help_text="The name that it was first uploaded under.")
    body = models.TextField()

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "topologies"
        constraints = [models.UniqueConstraint(fields=["cluster", "digest"], name="topology_stored_once")]

    def __str__(self) -> str:
        return f"{self.file} ({self.format})"

    @cached_property
    def value(self) -> NodeFile:
        return from_json(self.body, NodeFile)

    @property
    def nodes(self) -> list[str]:
        """This and `selectors` are for the rows of `topologies.in_use`."""
        return [each.node for each in self.attachments.all() if each.node]

    @property
    def selectors(self) -> list[str]:
        return [each.selector for each in self.attachments.all() if each.selector]


class Attachment(Versioned):
    """Gives a topology to one node, or to every node whose labels match a selector."""

    topology = models.ForeignKey(Topology, models.CASCADE, related_name="attachments")
    node = models.TextField(blank=True)
    selector = models.TextField(blank=True)

    objects: ClassVar[KindManager[Self]] = KindManager()

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["cluster", "node"], name="attachment_by_node")]

    def __str__(self) -> str:
        return f"{self.topology} for {self.node or self.selector}"


class Node(Versioned):
    """A node, summed up at import. Its Kubernetes object, if a file held one, is a StoredObject."""

    name = models.TextField()
    labels = models.JSONField(default=dict)
    usage = models.JSONField()
    # Taken from `usage`, to sort and filter by.
    schedulable = models.BooleanField()
    device_types = models.TextField(blank=True, help_text="One a line.")
    gpus = models.PositiveIntegerField()
    free_gpus = models.FloatField()
    pods = models.PositiveIntegerField()
    # Its devices' `Terms`, for the search.
    device_names = models.TextField(blank=True)
    device_ids = models.TextField(blank=True)

    objects: ClassVar[KindManager[Self]] = KindManager()

    class Meta:
        ordering = ["name"]
        indexes = [
            models.Index(fields=["cluster", "name", "until", "since"], name="node_by_name"),
            models.Index("cluster", Length("name"), "name", "until", "since", name="node_by_length"),
            models.Index(fields=["cluster", "until"], name="node_by_end", condition=Q(until__isnull=False)),
        ]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def summary(self) -> NodeSummary:
        return from_plain(self.usage, NodeSummary)
