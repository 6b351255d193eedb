"""Faults in slices, classes, claims, allocations, node files and shared cards."""

from itertools import chain

from allocator.analysis.lint import allocations, api, cards, node_files, pools, requests
from allocator.analysis.lint.faults import as_findings
from allocator.dra.pools import Pools
from allocator.model.base import Value
from allocator.model.cluster import Cluster
from allocator.model.findings import Finding
from allocator.model.gates import FeatureGates
from allocator.model.progress import Progress
from allocator.readers import collector_paused

__all__ = ["LintOptions", "LintReport", "count_objects", "lint", "lint_report"]

_ALL_ON = FeatureGates()


class LintOptions(Value, frozen=True):
    gates: FeatureGates = FeatureGates()


class LintReport(Value, frozen=True):
    findings: list[Finding]


@collector_paused()
def lint(cluster: Cluster, gates: FeatureGates = _ALL_ON) -> list[Finding]:
    """Errors first. What the input leaves out, such as its pods or classes, is never an error."""
    published = Pools(cluster, gates).published()
    return as_findings(
        chain(
            api.faults(cluster),
            pools.faults(cluster, published),
            requests.faults(cluster, gates),
            allocations.faults(cluster, published),
            node_files.faults(cluster),
            cards.faults(cluster),
        )
    )


def count_objects(cluster: Cluster) -> int:
    """How many there are to check, without the nodes that only slices or node files imply."""
    return sum(1 for _ in cluster) - sum(node.is_implied for node in cluster.nodes.values())


def lint_report(cluster: Cluster, options: LintOptions, _progress: Progress) -> LintReport:
    return LintReport(lint(cluster, options.gates))
