"""Finding what a person names."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from msgspec.structs import replace

from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.names import near_miss
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.model.report import Report
from allocator.scheduling import pending_pods

Found = TypeVar("Found")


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


def narrowed(report: Report, names: Iterable[str]) -> Report:
    """With only these pods, the members of these groups, and their groups."""
    known = {name: name for pod in report.pods for name in (pod.name, pod.group) if name}
    keys = {_find(known, pod_key(name), "pending pod or group") for name in names}
    pods = [pod for pod in report.pods if keys & {pod.name, pod.group}]
    kept = {pod.group for pod in pods if pod.group}
    for group in report.groups:  # A parent comes before the groups within it.
        if group.parent in kept:
            kept.add(group.name)
    return replace(report, pods=pods, groups=[group for group in report.groups if group.name in kept])


def _find(known: Mapping[str, Found], key: str, noun: str) -> Found:
    if key in known:
        return known[key]
    key = key[:320]
    suffix = f"/{key.rpartition('/')[2]}"
    close = next((other for other in known if other.endswith(suffix)), None) or near_miss(key, known)
    raise InputError(f"there is no {noun} called {key}{f', but there is {close}' if close else ''}")
