"""What a worker does with a run."""

from datetime import datetime
from functools import lru_cache

from django.db import transaction

from allocator.analysis.parts import InParts
from allocator.analysis.what_if import apply_what_if
from allocator.model.cluster import Cluster as EngineCluster
from dra_web.inventory.loading import load_cluster
from dra_web.inventory.models import Cluster
from dra_web.runs.attempt import Attempt
from dra_web.runs.downloads import store_files
from dra_web.runs.jobs import discard_leftovers
from dra_web.runs.kinds import IMPORT, KINDS, options_of
from dra_web.runs.models import Run, Status
from dra_web.runs.parts import lead, open_parts, work_on_a_part
from dra_web.runs.places import place_tree
from dra_web.runs.results import outcomes_of, store_result
from dra_web.runs.uploads import import_staged


def execute_run(run_id: int) -> None:
    """Takes the run or, if another worker has, any parts of it that are left."""
    if attempt := Attempt.claim(Run.objects.filter(status=Status.QUEUED), run_id):
        with attempt.holding():
            if attempt.job.kind == IMPORT:
                import_staged(attempt)
            else:
                _run_engine(attempt)
        discard_leftovers(run_id)
    elif part := open_parts(run_id).select_related("run").first():
        _help_with(part.run)


def _run_engine(attempt: Attempt[Run]) -> None:
    run, kind = attempt.job, KINDS[attempt.job.kind]
    cluster, options = _cluster_of(run), options_of(run)
    if isinstance(kind.engine, InParts):
        result = lead(attempt, kind.engine, cluster, options)
    else:
        result = kind.engine(cluster, options, attempt.progress)
    with transaction.atomic():
        attempt.finish(outcomes=outcomes_of(result), headline=kind.headline(result))
        store_result(run, result)
        discard_leftovers(run.pk)
    # Afterwards, so that whoever waits for the result does not wait for these.
    store_files(run, cluster, result)
    if run.is_baseline:
        place_tree(run.cluster, run.revision)


def _help_with(run: Run) -> None:
    engine, cluster, options = KINDS[run.kind].engine, _cluster_of(run), options_of(run)
    while isinstance(engine, InParts) and work_on_a_part(run, engine, cluster, options):
        pass


def _cluster_of(run: Run) -> EngineCluster:
    load_part = KINDS[run.kind].load_part
    if load_part and not run.what_if:
        return load_part(run, options_of(run))
    return apply_what_if(_load_revision(run.cluster, run.cluster.created, run.revision), run.changes)


@lru_cache(maxsize=1)
def _load_revision(cluster: Cluster, _created: datetime, revision: int) -> EngineCluster:
    """A revision never changes. The time of creation tells apart clusters that a restored database gave one id."""
    return load_cluster(cluster, revision)
