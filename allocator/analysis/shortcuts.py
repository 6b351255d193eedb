"""One call for each question that the commands and pages answer in several steps. These are public: docs/python.md."""

from collections.abc import Iterable
from pathlib import Path

from allocator.analysis.node_usage import NodeUsage, node_usage, view_in_order
from allocator.analysis.ordering.comparison import CompareOptions, Comparison, compare
from allocator.analysis.ordering.export import Plain, VerbatimDecoder, export_slices
from allocator.analysis.search import Found, parse_query, search
from allocator.dra.ordering import parse_ordering
from allocator.model.base import Value
from allocator.model.cluster import Cluster
from allocator.model.progress import Progress
from allocator.model.report import Notice
from allocator.readers import load


class OrderedSlices(Value, frozen=True):
    manifest: Plain  # A List of ResourceSlices.
    warnings: list[Notice]


def find(cluster: Cluster, words: str, limit: int = 20) -> Found:
    """The devices, nodes, pods and claims that match, at most `limit` of each, and who holds each device."""
    return search(cluster, parse_query(words), limit)


def describe_node(cluster: Cluster, name: str, order: str = "kubernetes") -> NodeUsage:
    """Who holds the node's CPUs and devices, and its slices in that order."""
    return node_usage(view_in_order(cluster, name, parse_ordering(order)))


def compare_orderings(
    cluster: Cluster, options: CompareOptions | None = None, progress: Progress | None = None
) -> Comparison:
    """How the pending pods fare under each ordering."""
    return compare(cluster, options or CompareOptions(), progress)


def order_slices(
    paths: str | Path | Iterable[str | Path], by: str = "smallest-fit", *, node: str = "", driver: str = ""
) -> OrderedSlices:
    """The slices in some files, written again in that order. It reads them itself, since a Cluster drops fields."""
    ordering = parse_ordering(by)
    decoder = VerbatimDecoder()
    cluster = load(paths, decoder=decoder)
    export = export_slices(cluster, ordering, node=node, driver=driver)
    return OrderedSlices(export.manifest(decoder.slices_of(cluster)), export.warnings)
