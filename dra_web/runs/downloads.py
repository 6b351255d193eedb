"""A finished run's result as files. The worker writes them, since it has the cluster loaded."""

import gzip
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from django.db import IntegrityError, transaction

from allocator.analysis.exports import capacity_csv, claims_yaml, pods_csv
from allocator.analysis.scaling import nodes_yaml
from allocator.model.cluster import Cluster
from dra_web.runs.inputs import load_run_cluster
from dra_web.runs.kinds import CAPACITY, SCALE_UP, SIMULATE, options_of
from dra_web.runs.models import ResultFile, Run
from dra_web.runs.results import load_result


class Download(NamedTuple):
    label: str
    media_type: str
    write: Callable[[Cluster, Any, Any], str]  # Takes the run's cluster, options and result.


_CSV, _YAML = "text/csv", "application/yaml"

# By kind of run, then by file name.
DOWNLOADS = {
    SIMULATE: {
        "report.csv": Download(
            "A row for each pod, as CSV", _CSV, lambda _cluster, _options, report: pods_csv(report.pods)
        ),
        "claims.yaml": Download(
            "The allocated claims, as YAML", _YAML, lambda cluster, _options, report: claims_yaml(cluster, report.pods)
        ),
    },
    SCALE_UP: {
        "nodes.yaml": Download(
            "The new nodes, as YAML",
            _YAML,
            lambda cluster, options, plan: nodes_yaml(cluster, options.policy, plan.add),
        ),
    },
    CAPACITY: {
        "report.csv": Download(
            "A row for each node, as CSV", _CSV, lambda _cluster, _options, capacity: capacity_csv(capacity)
        )
    },
}


def store_files(run: Run, cluster: Cluster, result: object) -> dict[str, bytes]:
    """Returns the run's files by name, compressed."""
    options = options_of(run)
    files = {
        name: gzip.compress(download.write(cluster, options, result).encode(), compresslevel=3)
        for name, download in DOWNLOADS.get(run.kind, {}).items()
    }
    rows = [ResultFile(run=run, name=name, body=body) for name, body in files.items()]
    with suppress(IntegrityError), transaction.atomic():  # The run may just have been deleted.
        ResultFile.objects.bulk_create(rows, ignore_conflicts=True)
    return files


def compressed_file(run: Run, name: str) -> bytes:
    """Returns one of a finished run's DOWNLOADS. If no worker has written it yet, it is written now."""
    if stored := run.files.filter(name=name).first():
        return bytes(stored.body)
    return store_files(run, load_run_cluster(run), load_result(run))[name]
