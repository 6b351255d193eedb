"""Warnings about what is not modelled and could change a pod's answer."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from allocator.model.bitset import union
from allocator.model.causes import Closeness
from allocator.model.cluster import Cluster
from allocator.model.nodes import Namespace, ResourceQuota
from allocator.model.pods import Pod
from allocator.model.report import Notice
from allocator.model.wording import counted
from allocator.scheduling.causes import Crowded
from allocator.scheduling.doubts import about_pod
from allocator.scheduling.nodes import NodeIndex, NodeSet, gather
from allocator.scheduling.queue import Priorities
from allocator.scheduling.refusals import Refusal

_MODELLED_SCHEDULERS = ("", "default-scheduler", "hami-scheduler")


class Notices:
    def __init__(self, cluster: Cluster, nodes: NodeIndex, bound: Mapping[str, Sequence[Pod]]) -> None:
        self._cluster = cluster
        self._nodes = nodes
        self._bound = bound
        self._priorities = Priorities(cluster)
        self._with_quota = {quota.namespace for quota in cluster.of(ResourceQuota).values()}

    def about(self, pod: Pod) -> list[Notice]:
        return [*self._about_scheduling(pod), *self._about_admission(pod), *about_pod(self._cluster, pod)]

    def about_undecided(self, nodes: NodeSet) -> list[Notice]:
        if not nodes:
            return []
        where = f"{counted(nodes.bit_count(), 'other node')}, such as {self._nodes.first(nodes)}"
        return [Notice("undecided_nodes", f"The search ran out of budget on {where}. The pod might go there instead.")]

    def about_refusals(self, pod: Pod, refusals: list[Refusal]) -> Iterator[Notice]:
        crowded = union(
            r.nodes for r in refusals if isinstance(r.cause, Crowded) and r.cause.closeness >= Closeness.OCCUPIED
        )
        if crowded and pod.spec.preemption_policy != "Never":
            priority = self._priorities.of(pod)
            if prey := crowded & union(nodes for other, nodes in self._by_priority.items() if other < priority):
                yield Notice(
                    "preemption_possible",
                    f"Pods of lower priority run on {self._nodes.first(prey)}. kube-scheduler may evict them to make "
                    "room, which is not simulated.",
                )
        holders = (self._cluster.pods.get(key) for key in sorted(refusals[0].holders()))
        if leaving := [holder.key for holder in holders if holder and holder.metadata.deletion_timestamp]:
            yield Notice("holders_terminating", f"The pod may fit once these have terminated: {', '.join(leaving)}.")

    @cached_property
    def _by_priority(self) -> dict[int, NodeSet]:
        """Nodes by the lowest priority of their pods. Those placed in this run never rank below a later pod."""
        only, priority = self._nodes.only, self._priorities.of
        return gather((min(map(priority, pods)), only[node]) for node, pods in self._bound.items() if pods)

    def _about_scheduling(self, pod: Pod) -> Iterator[Notice]:
        spec = pod.spec
        if volumes := [volume.name for volume in spec.volumes if volume.persistent_volume_claim or volume.ephemeral]:
            yield Notice(
                "volumes_not_modelled",
                f"Persistent volumes are not modelled, and may tie the pod to other nodes: {', '.join(volumes)}.",
            )
        if spec.scheduler_name not in _MODELLED_SCHEDULERS:
            yield Notice("other_scheduler", f"The pod names {spec.scheduler_name}; this is kube-scheduler's answer.")
        if _selects_namespaces(pod) and not self._cluster.of(Namespace):
            yield Notice(
                "namespaces_missing",
                "Its affinity selects namespaces by label, and the input has no Namespace objects.",
            )

    def _about_admission(self, pod: Pod) -> Iterator[Notice]:
        spec = pod.spec
        if not self._priorities.knows(pod):
            yield Notice(
                "priority_class_missing",
                f"The input has no PriorityClass {spec.priority_class_name}, so the pod's priority is taken as 0.",
            )
        if pod.metadata.creation_timestamp:  # The API server has already admitted it, and applied the rest.
            return
        if spec.runtime_class_name:
            yield Notice(
                "runtime_class_not_modelled",
                f"RuntimeClass {spec.runtime_class_name} may add overhead, a node selector and tolerations.",
            )
        if pod.namespace in self._with_quota:
            yield Notice("quota_not_modelled", f"A ResourceQuota in {pod.namespace} may forbid creating the pod.")


def _selects_namespaces(pod: Pod) -> bool:
    for side in (pod.spec.affinity.pod_affinity, pod.spec.affinity.pod_anti_affinity):
        for term in (*side.required, *(preferred.pod_affinity_term for preferred in side.preferred)):
            if (selector := term.namespace_selector) and (selector.match_labels or selector.match_expressions):
                return True
    return False
