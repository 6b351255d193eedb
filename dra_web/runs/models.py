"""The row is the job: the queue carries only its id."""

from functools import cached_property

from django.db import models
from django.urls import reverse
from django.utils import timezone

from allocator.analysis.what_if import WhatIf
from allocator.model.base import from_json, from_plain
from allocator.model.report import PodResult
from dra_web.inventory.models import Cluster


class Status(models.TextChoices):
    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"  # Whether or not everything fits.
    FAILED = "failed"
    CANCELLED = "cancelled"


ACTIVE = (Status.QUEUED, Status.RUNNING)


class Job(models.Model):
    """Work that one worker at a time holds."""

    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    done = models.PositiveIntegerField(default=0)
    total = models.PositiveIntegerField(default=0, help_text="0 until it is known.")
    attempts = models.PositiveSmallIntegerField(default=0)
    error = models.TextField(blank=True, help_text="Why it failed.")
    heartbeat = models.DateTimeField(default=timezone.now)  # While it is queued, when its message was last sent.
    started = models.DateTimeField(null=True)
    finished = models.DateTimeField(null=True)

    class Meta:
        abstract = True


class Run(Job):
    cluster = models.ForeignKey(Cluster, models.CASCADE, related_name="runs")
    revision = models.PositiveIntegerField(help_text="The revision of the cluster that it sees.")
    kind = models.CharField(max_length=30)
    options = models.JSONField(default=dict)
    what_if = models.JSONField(default=dict, help_text="How its cluster differs from that revision.")
    origin = models.ForeignKey(
        "self", models.SET_NULL, null=True, related_name="+", help_text="The run that it is a variation of."
    )
    is_baseline = models.BooleanField(default=False, help_text="A simulation with default options.")
    author = models.CharField(max_length=150, blank=True)
    outcomes = models.JSONField(default=dict, help_text="Pods by outcome.")
    headline = models.TextField(blank=True, default="", help_text="Its result in one sentence.")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"run {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.pk])

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE

    @property
    def is_finished(self) -> bool:
        return self.status == Status.FINISHED

    @property
    def age(self) -> float:
        """Seconds since it was queued."""
        return (timezone.now() - self.created).total_seconds()

    @cached_property
    def changes(self) -> WhatIf:
        return from_plain(self.what_if, WhatIf)

    @property
    def seconds(self) -> float | None:
        return (self.finished - self.started).total_seconds() if self.finished and self.started else None


class Part(Job):
    """A piece of a run that any worker can do. It is kept only until the run ends."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="parts", db_index=False)
    position = models.PositiveSmallIntegerField()
    result = models.TextField(blank=True)

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["run", "position"], name="each_part_once")]

    def __str__(self) -> str:
        return f"part {self.position + 1} of run {self.run_id}"


class Result(models.Model):
    """A finished run's result as JSON, less its pods, which are Verdicts."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True)
    body = models.TextField()

    def __str__(self) -> str:
        return f"result of run {self.pk}"


class Verdict(models.Model):
    """One pod of a report."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="verdicts", db_index=False)
    position = models.PositiveIntegerField()  # In the order in which pods were tried.
    name = models.TextField()
    outcome = models.TextField()
    node = models.TextField(blank=True)
    code = models.TextField(blank=True)
    message = models.TextField(blank=True)
    body = models.TextField()

    class Meta:
        ordering = ["position"]
        indexes = [
            models.Index(fields=["run", "position"], name="verdict_by_position"),
            models.Index(fields=["run", "name"], name="verdict_by_name"),
        ]

    def __str__(self) -> str:
        return f"{self.name}: {self.outcome}"

    @cached_property
    def value(self) -> PodResult:
        return from_json(self.body, PodResult)


class ResultFile(models.Model):
    """A finished run's result in another format, ready to download."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="files", db_index=False)
    name = models.CharField(max_length=30)
    body = models.BinaryField(help_text="Compressed with gzip.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "name"], name="each_file_once")]

    def __str__(self) -> str:
        return f"{self.name} of run {self.run_id}"


class StagedUpload(models.Model):
    """The typed form of a large upload, until its job has imported it."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True)
    body = models.BinaryField()

    def __str__(self) -> str:
        return f"upload of run {self.pk}"
