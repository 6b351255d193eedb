"""Whether a cluster runs HAMi, which of its pods are HAMi's, and the quotas that HAMi would enforce."""

from allocator.model.cluster import Cluster
from allocator.model.nodes import Namespace, ResourceQuota
from allocator.model.pods import Pod

_SCHEDULER = "hami-scheduler"
_NODE = "hami.io/vgpu-node"
_NODE_SIGNS = "hami.io/", "metax-tech.com/node-gpu-devices", "enflame.com/gcu-drs-capacity"


class Installation:
    def __init__(self, cluster: Cluster) -> None:
        self._namespaces = cluster.of(Namespace)
        self._schedulers = set()  # An installation may rename its scheduler, which shows in the pods that it placed.
        self.pods_by_node: dict[str, list[Pod]] = {}
        pods = cluster.pods.values()
        for pod in [pod for pod in pods if _NODE in pod.metadata.annotations or pod.spec.scheduler_name == _SCHEDULER]:
            self._schedulers.add(pod.spec.scheduler_name)
            node = pod.metadata.annotations.get(_NODE, "")
            if node in cluster.nodes and pod.is_bound:  # One that still waits is placed afresh in its turn.
                self.pods_by_node.setdefault(node, []).append(pod)
        keys = (key for node in cluster.nodes.values() for key in node.metadata.annotations)
        self.exists = bool(self._schedulers) or any(key.startswith(_NODE_SIGNS) for key in keys)
        self.limits: dict[str, dict[str, int]] = {}  # By namespace, and then by extended resource.
        for quota in cluster.of(ResourceQuota).values():
            for key, amount in quota.spec.hard.items():
                if key.startswith("limits.") and "/" in key:
                    limits, name = self.limits.setdefault(quota.namespace, {}), key.removeprefix("limits.")
                    limits[name] = min(amount.value, limits.get(name, amount.value))

    def schedules(self, pod: Pod) -> bool:
        """Whether HAMi schedules the pod, or its webhook will see to that when the pod is created."""
        scheduler = pod.spec.scheduler_name
        if scheduler == _SCHEDULER or scheduler in self._schedulers:
            return True
        if not self.exists or pod.metadata.uid or pod.spec.node_name or scheduler not in ("", "default-scheduler"):
            return False
        owners = pod, self._namespaces.get(pod.namespace, pod)
        return all(owner.metadata.labels.get("hami.io/webhook") != "ignore" for owner in owners)
