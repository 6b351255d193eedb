"""What a worker does with a run."""

import logging
from functools import lru_cache

from django.db import InterfaceError, OperationalError, transaction

from allocator.analysis.what_if import apply_what_if
from allocator.model.cluster import Cluster as EngineCluster
from allocator.model.errors import InputError
from dra_web.inventory.loading import load_cluster, load_node
from dra_web.inventory.models import Cluster
from dra_web.runs.attempt import Attempt, RunLostError
from dra_web.runs.kinds import IMPORT, KINDS
from dra_web.runs.models import StagedUpload
from dra_web.runs.results import outcomes_of, store_result
from dra_web.runs.uploads import import_staged

logger = logging.getLogger(__name__)


def execute_run(run_id: int) -> None:
    attempt = Attempt.claim(run_id)
    if attempt is None:
        return
    try:
        with attempt.beating():
            (import_staged if attempt.run.kind == IMPORT else _run_engine)(attempt)
    except RunLostError:
        logger.info("Run %d was cancelled or taken over.", run_id)
    except (OperationalError, InterfaceError):
        logger.exception("Run %d lost the database, and will be queued again.", run_id)
    except InputError as error:
        _fail(attempt, str(error))
    except Exception:
        logger.exception("Run %d crashed.", run_id)
        _fail(attempt, "dra-web met a fault of its own. The worker's log has the details.")


def _fail(attempt: Attempt, error: str) -> None:
    if attempt.fail(error):
        StagedUpload.objects.filter(run=attempt.run).delete()


@lru_cache(maxsize=1)
def _loaded(cluster: Cluster, _created: object, revision: int) -> EngineCluster:
    """A revision never changes. The time of creation tells apart clusters that a restored database gave one id."""
    return load_cluster(cluster, revision)


def _run_engine(attempt: Attempt) -> None:
    run, kind = attempt.run, KINDS[attempt.run.kind]
    options = kind.read_options(run.options)
    if (scope := kind.scope) and not run.what_if:
        cluster = load_node(run.cluster, scope.node(options), run.revision, pod_keys=scope.pod_keys(options))
    else:
        cluster = _loaded(run.cluster, run.cluster.created, run.revision)
    result = kind.engine(apply_what_if(cluster, run.changes), options, attempt.progress)
    with transaction.atomic():
        attempt.finish(outcomes=outcomes_of(result))
        store_result(run, result)
