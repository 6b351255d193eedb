"""Forgets old runs, then the revisions that no run needs, then the rows that no revision needs."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from dra_web.database import chunks
from dra_web.inventory.models import Attachment, Cluster, Node, StoredObject
from dra_web.runs.models import ACTIVE
from dra_web.runs.results import latest_baseline

PRUNE_SECONDS = 60
KEPT_AUTOMATIC_RUNS = 20
# How far back each spacing reaches. Beyond these, one revision a day is kept.
_SPACINGS = (
    (timedelta(hours=1), timedelta(minutes=1)),
    (timedelta(days=1), timedelta(minutes=15)),
    (timedelta(days=7), timedelta(hours=2)),
)


def prune_all() -> None:
    for cluster in Cluster.objects.all():
        prune(cluster)


@transaction.atomic
def prune(cluster: Cluster) -> None:
    # A run is queued under the same lock, so none can begin on a revision as it goes.
    if not Cluster.objects.select_for_update().filter(pk=cluster.pk).first():
        return
    _prune_runs(cluster)
    revisions = list(cluster.revisions.values_list("number", "created"))
    kept = worth_keeping(revisions, timezone.now()) | set(cluster.runs.values_list("revision", flat=True))
    gaps = list(_gaps([number for number, _created in reversed(revisions)], kept))
    for before, after in gaps:
        cluster.revisions.filter(number__gt=before, number__lt=after).delete()
        for model in (StoredObject, Node, Attachment):
            model.objects.filter(cluster=cluster, since__gt=before, until__gt=before, until__lte=after).delete()
    if gaps:
        cluster.topologies.filter(attachments=None).only("id").delete()


def worth_keeping(revisions: Sequence[tuple[int, datetime]], now: datetime) -> set[int]:
    """Takes them newest first. Of each stretch of time the last is kept, which is the state that then lasted."""
    last_of_stretch: dict[tuple[timedelta, float], int] = {}
    for number, created in revisions:
        if (age := now - created) <= timedelta(days=settings.HISTORY_DAYS):
            spacing = next((spacing for reach, spacing in _SPACINGS if age <= reach), timedelta(days=1))
            last_of_stretch.setdefault((spacing, created.timestamp() // spacing.total_seconds()), number)
    return {number for number, _created in revisions[: settings.KEPT_REVISIONS]} | set(last_of_stretch.values())


def _gaps(numbers: Sequence[int], kept: Collection[int]) -> Iterator[tuple[int, int]]:
    """The kept revisions on either side of each series that goes."""
    before, is_open = 0, False
    for number in numbers:
        if number in kept:
            if is_open:
                yield before, number
            before = number
        is_open = number not in kept


def _prune_runs(cluster: Cluster) -> None:
    """Automatic runs are counted apart, so that a busy cluster's do not push out those that people asked for."""
    runs = cluster.runs.values_list("id", "author", "status", "origin", named=True)
    asked_for = [run for run in runs if run.author][: settings.KEPT_RUNS]
    automatic = [run for run in runs if not run.author][:KEPT_AUTOMATIC_RUNS]
    active = [run for run in runs if run.status in ACTIVE]
    kept = {run_id for run in (*asked_for, *automatic, *active) for run_id in (run.id, run.origin)}
    if baseline := latest_baseline(cluster):
        kept.add(baseline.pk)
    for ids in chunks({run.id for run in runs} - kept):
        cluster.runs.filter(id__in=ids).only("id").delete()
