"""What a worker does with a run."""

from functools import lru_cache

from django.db import transaction

from allocator.analysis.parts import InParts
from allocator.analysis.what_if import apply_what_if
from allocator.model.base import Value
from allocator.model.cluster import Cluster as EngineCluster
from dra_web.inventory.loading import load_cluster, load_node
from dra_web.inventory.models import Cluster
from dra_web.runs.attempt import Attempt
from dra_web.runs.jobs import discard_leftovers
from dra_web.runs.kinds import IMPORT, KINDS
from dra_web.runs.models import Run, Status
from dra_web.runs.parts import lead, open_parts, work_on_a_part
from dra_web.runs.results import outcomes_of, store_result
from dra_web.runs.uploads import import_staged


def execute_run(run_id: int) -> None:
    """Takes the run or, if another worker has, any parts of it that are left."""
    if attempt := Attempt.claim(Run.objects.filter(status=Status.QUEUED), run_id):
        with attempt.holding():
            (import_staged if attempt.job.kind == IMPORT else _run_engine)(attempt)
        discard_leftovers(run_id)
    elif part := open_parts(run_id).select_related("run").first():
        _help_with(part.run)


@lru_cache(maxsize=1)
def _loaded(cluster: Cluster, _created: object, revision: int) -> EngineCluster:
    """A revision never changes. The time of creation tells apart clusters that a restored database gave one id."""
    return load_cluster(cluster, revision)


def _inputs(run: Run) -> tuple[EngineCluster, Value]:
    kind = KINDS[run.kind]
    options = kind.read_options(run.options)
    if (scope := kind.scope) and not run.what_if:
        cluster = load_node(run.cluster, scope.node(options), run.revision, pod_keys=scope.pod_keys(options))
    else:
        cluster = _loaded(run.cluster, run.cluster.created, run.revision)
    return apply_what_if(cluster, run.changes), options


def _help_with(run: Run) -> None:
    engine, inputs = KINDS[run.kind].engine, _inputs(run)
    while isinstance(engine, InParts) and work_on_a_part(run, engine, *inputs):
        pass


def _run_engine(attempt: Attempt[Run]) -> None:
    run, engine = attempt.job, KINDS[attempt.job.kind].engine
    inputs = _inputs(run)
    result = lead(attempt, engine, *inputs) if isinstance(engine, InParts) else engine(*inputs, attempt.progress)
    with transaction.atomic():
        attempt.finish(outcomes=outcomes_of(result))
        store_result(run, result)
        discard_leftovers(run.pk)
