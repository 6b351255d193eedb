"""From each API's objects and marks on pods to groups. docs/pod-groups.md describes the forms."""

from collections.abc import Sequence

from allocator.model.cluster import Cluster
from allocator.model.groups import Group, may_be_member
from allocator.model.pods import Pod
from allocator.readers.groups import coscheduling, kubernetes, kueue, volcano
from allocator.readers.groups.edits import as_edited


def read_groups(cluster: Cluster, pending: Sequence[Pod]) -> list[Group]:
    """The outermost groups that have any of the pending pods, in the order of the first of each."""
    turn = {pod.key: place for place, pod in enumerate(pending)}
    marked = list(filter(may_be_member, pending))
    namespaces = {pod.namespace for pod in marked}
    neighbours = (pod for pod in cluster.pods.values() if pod.namespace in namespaces)
    bound = [pod for pod in neighbours if may_be_member(pod) and pod.is_bound and not pod.metadata.deletion_timestamp]
    pods = bound + marked
    groups: list[Group] = []
    for reader in (kubernetes, volcano, coscheduling, kueue):  # A pod with marks of several belongs to the first.
        if found := list(reader.groups(cluster, pods)):
            groups += map(as_edited, found)
            taken = {pod.key for group in found for pod in group.members}
            pods = [pod for pod in pods if pod.key not in taken]
    firsts = {group: min(turn.get(pod.key, len(turn)) for pod in group.members) for group in groups}
    return sorted((group for group in groups if firsts[group] < len(turn)), key=firsts.__getitem__)
