"""Finding what a person names."""

from collections.abc import Collection, Mapping, Sequence
from typing import TypeVar

from msgspec.structs import replace

from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.groups import Group
from allocator.model.names import near_miss
from allocator.model.nodes import Node
from allocator.model.pods import Pod
from allocator.model.report import Report
from allocator.scheduling import pending_pods
from allocator.scheduling.simulation import Turn, pending_in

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


def find_group(cluster: Cluster, name: str) -> Group:
    """One that has pending members, or one within it."""
    from allocator.readers.groups import read_groups

    groups = (group for outermost in read_groups(cluster, pending_pods(cluster)) for group in outermost.tree())
    return _find({group.key: group for group in groups}, pod_key(name), "pending group")


def named_pods(turns: Sequence[Turn], names: Collection[str]) -> set[str]:
    """The keys of these pending pods, and of the members of these groups. Raises InputError for an unknown name."""
    known: dict[str, list[str]] = {}
    for turn in turns if names else ():
        keys = [pod.key for pod in pending_in(turn)]
        for key in keys:
            known.setdefault(key, []).append(key)
        if isinstance(turn, Group):
            known.setdefault(turn.key, []).extend(keys)
    return {key for name in names for key in _find(known, pod_key(name), "pending pod or group")}


def narrowed(report: Report, names: Collection[str]) -> Report:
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
    """Raises InputError if it is not there, with a near miss: the same name in another namespace, or a like one."""
    if key in known:
        return known[key]
    key = key[:320]
    by_name = {other.rpartition("/")[2]: other for other in reversed(list(known))}
    name = key.rpartition("/")[2]
    close = by_name.get(name) or near_miss(key, known) or by_name.get(near_miss(name, by_name) or "")
    raise InputError(f"there is no {noun} called {key}{f', but there is {close}' if close else ''}")
