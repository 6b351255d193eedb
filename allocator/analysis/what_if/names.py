"""Finding what a person names."""

from collections.abc import Mapping
from difflib import get_close_matches
from itertools import islice
from typing import TypeVar

from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.scheduling import pending_pods

Found = TypeVar("Found")
_MOST_COMPARED = 2_000


def find_pod(cluster: Cluster, key: str) -> Pod:
    """A name without a namespace is in `default`. A claim that no pod uses stands for a pod, as it does in a run."""
    key = key if "/" in key else f"default/{key}"
    if pod := cluster.pods.get(key):
        return pod
    return _find({**cluster.pods, **{pod.key: pod for pod in pending_pods(cluster)}}, key, "pod")


def find_node(cluster: Cluster, name: str) -> Node:
    return _find(cluster.nodes, name, "node")


def _find(known: Mapping[str, Found], key: str, noun: str) -> Found:
    if key in known:
        return known[key]
    key = key[:320]
    namesakes = [other for other in known if other.endswith(f"/{key.rpartition('/')[2]}")]
    close = namesakes or get_close_matches(key, list(islice(known, _MOST_COMPARED)), 1, cutoff=0.8)
    raise InputError(f"there is no {noun} called {key}{f', but there is {close[0]}' if close else ''}")
