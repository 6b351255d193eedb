"""Where groups stand in the queue."""

from collections.abc import Sequence

from allocator.model.cluster import Cluster
from allocator.model.groups import Group
from allocator.model.pods import Pod
from allocator.readers.groups import read_groups
from allocator.scheduling.queue import pending_pods


def pending_groups(cluster: Cluster) -> list[Group]:
    """The outermost groups that have pending pods, in the order in which they are tried."""
    return read_groups(cluster, pending_pods(cluster))


def take_turns(cluster: Cluster, pending: Sequence[Pod]) -> list[Pod | Group]:
    """The queue, with each group in the place of its first member."""
    group_of = {pod.key: group for group in read_groups(cluster, pending) for pod in group.members}
    turns: dict[Group | str, Pod | Group] = {}
    for pod in pending:
        group = group_of.get(pod.key)
        turns.setdefault(group or pod.key, group or pod)
    return list(turns.values())
