"""Nodes, and the cluster-wide objects that bear on scheduling."""

from allocator.model.base import Value
from allocator.model.levels import HOSTNAME
from allocator.model.meta import KubernetesObject, Metadata
from allocator.model.quantity import Quantity
from allocator.model.selectors import Taint


class NodeSpec(Value, frozen=True):
    unschedulable: bool = False
    taints: tuple[Taint, ...] = ()


class Condition(Value, frozen=True):
    type: str
    status: str = ""
    reason: str = ""


class NodeInfo(Value, frozen=True):
    kubelet_version: str = ""


class Image(Value, frozen=True):
    names: tuple[str, ...] = ()
    size_bytes: int = 0


class NodeStatus(Value, frozen=True):
    capacity: dict[str, Quantity] = {}
    allocatable: dict[str, Quantity] = {}
    conditions: tuple[Condition, ...] = ()
    node_info: NodeInfo = NodeInfo()
    images: tuple[Image, ...] = ()


class Node(KubernetesObject, frozen=True, kw_only=True):
    """A node that states no capacity, such as one known only from its slices, limits no plain resource."""

    KIND = "Node"
    API_VERSION = "v1"

    spec: NodeSpec = NodeSpec()
    status: NodeStatus = NodeStatus()

    @classmethod
    def implied(cls, name: str) -> "Node":
        """One that is known only by its name."""
        return cls(metadata=Metadata(name=name, labels={HOSTNAME: name}))

    @property
    def is_implied(self) -> bool:
        return self == Node.implied(self.name)

    @property
    def labels(self) -> dict[str, str]:
        return self.metadata.labels

    @property
    def allocatable(self) -> dict[str, Quantity]:
        return self.status.allocatable or self.status.capacity

    def advertises(self, resource: str) -> bool:
        """Whether it lists some of it. For an extended resource, that means that a device plugin serves it here."""
        amount = self.allocatable.get(resource)
        return amount is not None and amount.nanos != 0


class Namespace(KubernetesObject, frozen=True, kw_only=True):
    KIND = "Namespace"
    API_VERSION = "v1"


class PriorityClass(KubernetesObject, frozen=True, kw_only=True):
    KIND = "PriorityClass"
    API_VERSION = "scheduling.k8s.io/v1"

    value: int = 0
    global_default: bool = False


class QuotaSpec(Value, frozen=True):
    hard: dict[str, Quantity] = {}


class ResourceQuota(KubernetesObject, frozen=True, kw_only=True):
    KIND = "ResourceQuota"
    API_VERSION = "v1"
    NAMESPACED = True

    spec: QuotaSpec = QuotaSpec()
