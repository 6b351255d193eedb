"""The objects through which four APIs describe groups of pods and the topology that they are placed in.

They reuse each other's names, so outside scheduling.k8s.io a KIND carries its API group, as kubectl spells it.
"""

from typing import Annotated, Literal

from msgspec import Meta

from allocator.model.base import Value
from allocator.model.meta import KubernetesObject
from allocator.model.pods import Named, PodClaim, Present
from allocator.model.selectors import LabelSelector, Toleration
from allocator.model.workloads import Count

Positive = Annotated[int, Meta(ge=1)]


# Kubernetes' own: scheduling.k8s.io.


class Gang(Value, frozen=True):
    min_count: Positive


class Policy(Value, frozen=True):
    basic: Present | None = None
    gang: Gang | None = None

    def __post_init__(self) -> None:
        _check_policy(self.basic, self.gang)


class CompositeGang(Value, frozen=True):
    min_group_count: Positive


class CompositePolicy(Value, frozen=True):
    basic: Present | None = None
    gang: CompositeGang | None = None

    def __post_init__(self) -> None:
        _check_policy(self.basic, self.gang)


def _check_policy(basic: object, gang: object) -> None:
    if (basic is None) == (gang is None):
        raise ValueError("exactly one of basic and gang is needed")


class TopologyKey(Value, frozen=True):
    key: Annotated[str, Meta(min_length=1)]


class Constraints(Value, frozen=True):
    topology: Annotated[tuple[TopologyKey, ...], Meta(max_length=1)] = ()


class InlineGroup(Value, frozen=True):
    """A group as Kubernetes 1.35 writes it, inside its Workload."""

    name: str
    policy: Policy


class GroupWorkloadSpec(Value, frozen=True):
    pod_groups: tuple[InlineGroup, ...] = ()  # From 1.36 on it holds only templates, which the scheduler never reads.


class GroupWorkload(KubernetesObject, frozen=True, kw_only=True):
    KIND = "Workload"
    API_VERSION = "scheduling.k8s.io/v1beta1"
    NAMESPACED = True

    spec: GroupWorkloadSpec = GroupWorkloadSpec()


class PodGroupSpec(Value, frozen=True):
    scheduling_policy: Policy
    scheduling_constraints: Constraints = Constraints()
    resource_claims: tuple[PodClaim, ...] = ()
    parent_composite_pod_group_name: str = ""


class PodGroupStatus(Value, frozen=True):
    resource_claim_statuses: tuple[PodClaim, ...] = ()


class PodGroup(KubernetesObject, frozen=True, kw_only=True):
    KIND = "PodGroup"
    API_VERSION = "scheduling.k8s.io/v1beta1"
    NAMESPACED = True

    spec: PodGroupSpec
    status: PodGroupStatus = PodGroupStatus()


class CompositeSpec(Value, frozen=True):
    scheduling_policy: CompositePolicy
    scheduling_constraints: Constraints = Constraints()
    parent_composite_pod_group_name: str = ""


class CompositePodGroup(KubernetesObject, frozen=True, kw_only=True):
    KIND = "CompositePodGroup"
    API_VERSION = "scheduling.k8s.io/v1alpha3"
    NAMESPACED = True

    spec: CompositeSpec


# The coscheduling plugin.


class CoschedulingSpec(Value, frozen=True):
    min_member: Count = 1


class CoschedulingGroup(KubernetesObject, frozen=True, kw_only=True):
    KIND = "PodGroup.scheduling.x-k8s.io"
    API_VERSION = "scheduling.x-k8s.io/v1alpha1"
    NAMESPACED = True

    spec: CoschedulingSpec = CoschedulingSpec()


# Volcano.


class NetworkTopology(Value, frozen=True):
    mode: Literal["hard", "soft"] = "hard"
    highest_tier_allowed: Count | None = None
    highest_tier_name: str = ""


class SubGroupPolicy(Value, frozen=True):
    name: str = ""
    sub_group_size: Positive = 1
    min_sub_groups: Count = 0
    label_selector: LabelSelector = LabelSelector()
    match_label_keys: tuple[str, ...] = ()
    network_topology: NetworkTopology | None = None


class VolcanoSpec(Value, frozen=True):
    min_member: Count = 1
    min_task_member: dict[str, Count] = {}
    network_topology: NetworkTopology | None = None
    sub_group_policy: tuple[SubGroupPolicy, ...] = ()


class VolcanoGroup(KubernetesObject, frozen=True, kw_only=True):
    KIND = "PodGroup.scheduling.volcano.sh"
    API_VERSION = "scheduling.volcano.sh/v1beta1"
    NAMESPACED = True

    spec: VolcanoSpec = VolcanoSpec()


class Pattern(Value, frozen=True):
    pattern: str = ""


class MemberSelector(Value, frozen=True):
    exact_match: Named | None = None
    regex_match: Pattern | None = None
    label_match: LabelSelector | None = None


class HyperMember(Value, frozen=True):
    type: Literal["Node", "HyperNode"]
    selector: MemberSelector = MemberSelector()


class HyperNodeSpec(Value, frozen=True):
    tier: Count = 0
    tier_name: str = ""
    members: tuple[HyperMember, ...] = ()


class HyperNode(KubernetesObject, frozen=True, kw_only=True):
    KIND = "HyperNode.topology.volcano.sh"
    API_VERSION = "topology.volcano.sh/v1alpha1"

    spec: HyperNodeSpec = HyperNodeSpec()


# Kueue.


class TopologyLevel(Value, frozen=True):
    node_label: str


class TopologySpec(Value, frozen=True):
    levels: Annotated[tuple[TopologyLevel, ...], Meta(min_length=1, max_length=16)]  # Widest first.


class KueueTopology(KubernetesObject, frozen=True, kw_only=True):
    KIND = "Topology.kueue.x-k8s.io"
    API_VERSION = "kueue.x-k8s.io/v1beta2"

    spec: TopologySpec

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(level.node_label for level in self.spec.levels)


class FlavorSpec(Value, frozen=True):
    node_labels: dict[str, str] = {}
    tolerations: tuple[Toleration, ...] = ()
    topology_name: str = ""


class ResourceFlavor(KubernetesObject, frozen=True, kw_only=True):
    KIND = "ResourceFlavor.kueue.x-k8s.io"
    API_VERSION = "kueue.x-k8s.io/v1beta2"

    spec: FlavorSpec = FlavorSpec()


class LocalQueueSpec(Value, frozen=True):
    cluster_queue: str = ""


class LocalQueue(KubernetesObject, frozen=True, kw_only=True):
    KIND = "LocalQueue.kueue.x-k8s.io"
    API_VERSION = "kueue.x-k8s.io/v1beta2"
    NAMESPACED = True

    spec: LocalQueueSpec = LocalQueueSpec()


class ResourceGroup(Value, frozen=True):
    flavors: tuple[Named, ...] = ()


class ClusterQueueSpec(Value, frozen=True):
    resource_groups: tuple[ResourceGroup, ...] = ()


class ClusterQueue(KubernetesObject, frozen=True, kw_only=True):
    KIND = "ClusterQueue.kueue.x-k8s.io"
    API_VERSION = "kueue.x-k8s.io/v1beta2"

    spec: ClusterQueueSpec = ClusterQueueSpec()
