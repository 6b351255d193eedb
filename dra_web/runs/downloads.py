"""A finished run's result as a file, and its difference from another run's."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from allocator.analysis.difference import Difference, difference
from allocator.analysis.exports import capacity_csv, claims_yaml, pods_csv
from allocator.analysis.scaling import nodes_yaml
from allocator.analysis.what_if import apply_what_if
from allocator.model.base import from_json
from allocator.model.cluster import Cluster as EngineCluster
from allocator.model.report import PodResult
from dra_web.inventory.loading import has_node_objects, load_cluster, load_queue, load_templates
from dra_web.runs.kinds import CAPACITY, KINDS, SCALE_UP, SIMULATE
from dra_web.runs.models import Run
from dra_web.runs.results import load_result


class Download(NamedTuple):
    label: str
    media_type: str
    make: Callable[[Run], str]


def _claims(run: Run) -> str:
    is_plain = not run.what_if and has_node_objects(run.cluster, run.revision)
    return claims_yaml(load_queue(run.cluster, run.revision) if is_plain else _changed(run), load_result(run).pods)


def _new_nodes(run: Run) -> str:
    policy = KINDS[run.kind].read_options(run.options).policy
    copied = [group.like for group in policy.node_groups if group.like]
    cluster = _changed(run) if run.what_if else load_templates(run.cluster, copied, run.revision)
    return nodes_yaml(cluster, policy, load_result(run, with_pods=False).add)


def _changed(run: Run) -> EngineCluster:
    return apply_what_if(load_cluster(run.cluster, run.revision), run.changes)


# By kind of run, then by file name.
DOWNLOADS = {
    SIMULATE: {
        "report.csv": Download("CSV", "text/csv", lambda run: pods_csv(load_result(run).pods)),
        "claims.yaml": Download("Claims", "application/yaml", _claims),
    },
    SCALE_UP: {"nodes.yaml": Download("New nodes", "application/yaml", _new_nodes)},
    CAPACITY: {"report.csv": Download("CSV", "text/csv", lambda run: capacity_csv(load_result(run)))},
}


def run_difference(before: Run, after: Run) -> Difference:
    """Verdicts that are equal as text are not even decoded."""
    old, new = (set(run.verdicts.values_list("body", flat=True)) for run in (before, after))
    changed = (
        sorted((from_json(body, PodResult) for body in bodies), key=lambda pod: pod.name)
        for bodies in (old - new, new - old)
    )
    found = difference(*changed)
    return replace(found, unchanged=found.unchanged + len(old & new))
