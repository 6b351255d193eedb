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


def pod_key(name: str) -> str:
    return name if "/" in name else f"default/{name}"


def find_pod(cluster: Cluster, name: str) -> Pod:
    """A claim that no pod uses stands for a pod, as it does in a run."""
    key = pod_key(name)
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
