"""Imports an upload at once or, if it is large, as a job."""

from collections.abc import Iterable

from django.conf import settings
from django.db import transaction

from allocator.readers import collector_paused
from dra_web.inventory.finding import refuse_if_past
from dra_web.inventory.importing import import_upload
from dra_web.inventory.models import Cluster, Revision
from dra_web.inventory.uploads import NamedContent, pack, read_upload, unpack
from dra_web.runs.attempt import Attempt, RunLostError
from dra_web.runs.jobs import enqueue
from dra_web.runs.kinds import IMPORT
from dra_web.runs.models import Run, StagedUpload


@collector_paused()
def accept_upload(
    cluster: Cluster,
    files: Iterable[NamedContent],
    *,
    node: str = "",
    selector: str = "",
    replace: bool = False,
    author: str = "",
) -> Revision | Run:
    """The files are read here either way, so that bad ones are refused at once and no raw upload is ever stored."""
    refuse_if_past(cluster)
    files = list(files)
    size = sum(len(data) for _name, data in files)
    upload = read_upload(files, node=node, selector=selector, replace=replace)
    if size <= settings.BACKGROUND_UPLOAD_BYTES:
        return import_upload(cluster, upload, author=author)
    packed = pack(upload)
    with transaction.atomic():
        run = enqueue(Run(cluster=cluster, revision=cluster.revision, kind=IMPORT, author=author))
        StagedUpload.objects.create(run=run, body=packed)
    return run


def import_staged(attempt: Attempt[Run]) -> None:
    """The finished run's `revision` is the one that it made."""
    run = attempt.job
    staged = StagedUpload.objects.filter(run=run)
    if (packed := staged.values_list("body", flat=True).first()) is None:
        raise RunLostError
    upload = unpack(bytes(packed))
    with transaction.atomic():
        attempt.finish(revision=import_upload(run.cluster, upload, author=run.author).number)
        staged.delete()
