"""A cluster's pods as the parts of a run need them, sorted in one pass, since each pass over 30,000 takes 20 ms."""

from collections.abc import Mapping

from allocator.dra.memo import indexed
from allocator.model.cluster import Cluster
from allocator.model.pods import Affinity, Pod

_NO_AFFINITY = Affinity()


class PodIndex:
    """Each list is in the cluster's order, and must not be changed."""

    def __init__(self, pods: Mapping[str, Pod]) -> None:
        self.pending: list[Pod] = []
        self.bound: dict[str, list[Pod]] = {}  # By node, even one that the cluster lacks.
        self.starting: list[Pod] = []  # Bound, but not yet running.
        self.with_affinity: list[Pod] = []  # Of the bound ones.
        for pod in pods.values():
            spec = pod.spec
            is_running = pod.status.phase == "Running"
            if spec.node_name and (is_running or pod.is_bound):
                self.bound.setdefault(spec.node_name, []).append(pod)
                if not is_running and pod.status.phase in ("", "Pending"):
                    self.starting.append(pod)
                if spec.affinity != _NO_AFFINITY:
                    self.with_affinity.append(pod)
            elif pod.is_pending:
                self.pending.append(pod)


def pod_index(cluster: Cluster) -> PodIndex:
    return indexed(cluster, PodIndex, cluster.pods)
