"""Pods, cut down to what placement reads: no env, command or arguments."""

from typing import Literal

from msgspec import field

from allocator.model.base import Value
from allocator.model.meta import KubernetesObject, respell_in_utc
from allocator.model.quantity import Quantity
from allocator.model.selectors import LabelSelector, NodeSelector, NodeSelectorTerm, Toleration

DISPLACES = "dra-web/displaces"  # An annotation: the pods to release when this one is tried, separated by commas.
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


class Resources(Value, frozen=True):
    requests: dict[str, Quantity] = {}
    limits: dict[str, Quantity] = {}

    @property
    def effective_requests(self) -> dict[str, Quantity]:
        """As the API server defaults them: a missing request is its limit."""
        return self.limits | self.requests if self.limits else self.requests


class Port(Value, frozen=True):
    container_port: int = 0
    host_port: int = 0
    host_ip: str = field(default="", name="hostIP")
    protocol: str = "TCP"


class Container(Value, frozen=True):
    name: str
    image: str = ""
    resources: Resources = Resources()
    ports: tuple[Port, ...] = ()
    restart_policy: str = ""

    @property
    def is_sidecar(self) -> bool:
        """Meaningful for an init container."""
        return self.restart_policy == "Always"


class WeightedNodeTerm(Value, frozen=True):
    weight: int
    preference: NodeSelectorTerm


class NodeAffinity(Value, frozen=True):
    required: NodeSelector | None = field(default=None, name=_REQUIRED)
    preferred: tuple[WeightedNodeTerm, ...] = field(default=(), name=_PREFERRED)


class PodTerm(Value, frozen=True):
    topology_key: str
    label_selector: LabelSelector | None = None
    namespaces: tuple[str, ...] = ()
    namespace_selector: LabelSelector | None = None
    match_label_keys: tuple[str, ...] = ()
    mismatch_label_keys: tuple[str, ...] = ()


class WeightedPodTerm(Value, frozen=True):
    weight: int
    pod_affinity_term: PodTerm


class PodAffinity(Value, frozen=True):
    required: tuple[PodTerm, ...] = field(default=(), name=_REQUIRED)
    preferred: tuple[WeightedPodTerm, ...] = field(default=(), name=_PREFERRED)


class Affinity(Value, frozen=True):
    node_affinity: NodeAffinity = NodeAffinity()
    pod_affinity: PodAffinity = PodAffinity()
    pod_anti_affinity: PodAffinity = PodAffinity()


class SpreadConstraint(Value, frozen=True):
    max_skew: int
    topology_key: str
    when_unsatisfiable: Literal["DoNotSchedule", "ScheduleAnyway"]
    label_selector: LabelSelector | None = None
    min_domains: int = 1
    node_affinity_policy: Literal["Honor", "Ignore"] = "Honor"
    node_taints_policy: Literal["Honor", "Ignore"] = "Ignore"
    match_label_keys: tuple[str, ...] = ()


class Named(Value, frozen=True):
    name: str = ""


class Present(Value, frozen=True):
    """A field whose presence matters and whose content is not kept."""


class Volume(Value, frozen=True):
    """Only the kinds of volume that can tie a pod to some nodes are told apart."""

    name: str = ""
    persistent_volume_claim: Present | None = None
    ephemeral: Present | None = None


class PodClaim(Value, frozen=True):
    """An entry of `spec.resourceClaims` or of `status.resourceClaimStatuses`."""

    name: str
    resource_claim_name: str = ""
    resource_claim_template_name: str = ""


class GroupReference(Value, frozen=True):
    pod_group_name: str = ""


class WorkloadReference(Value, frozen=True):
    """Kubernetes 1.35. Each replica key makes a group of its own."""

    name: str
    pod_group: str
    pod_group_replica_key: str = ""


class PodSpec(Value, frozen=True):
    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    resources: Resources | None = None
    overhead: dict[str, Quantity] = {}
    resource_claims: tuple[PodClaim, ...] = ()
    node_name: str = ""
    node_selector: dict[str, str] = {}
    affinity: Affinity = Affinity()
    tolerations: tuple[Toleration, ...] = ()
    topology_spread_constraints: tuple[SpreadConstraint, ...] = ()
    scheduling_gates: tuple[Named, ...] = ()
    scheduler_name: str = "default-scheduler"
    scheduling_group: GroupReference | None = None
    workload_ref: WorkloadReference | None = None
    priority: int | None = None
    priority_class_name: str = ""
    preemption_policy: str = ""
    runtime_class_name: str = ""
    host_network: bool = False
    volumes: tuple[Volume, ...] = ()


class Terminated(Value, frozen=True):
    exit_code: int = 0


class ContainerState(Value, frozen=True):
    terminated: Terminated | None = None


class ContainerStatus(Value, frozen=True):
    name: str
    container_id: str = field(default="", name="containerID")
    state: ContainerState = ContainerState()


class ExtendedClaimStatus(Value, frozen=True):
    resource_claim_name: str = ""


class PodStatus(Value, frozen=True):
    phase: str = ""
    start_time: str | None = None
    nominated_node_name: str = ""
    resource_claim_statuses: tuple[PodClaim, ...] = ()
    extended_resource_claim_status: ExtendedClaimStatus | None = None
    init_container_statuses: tuple[ContainerStatus, ...] = ()
    container_statuses: tuple[ContainerStatus, ...] = ()

    def __post_init__(self) -> None:
        respell_in_utc(self, "start_time")


class Pod(KubernetesObject, frozen=True, kw_only=True):
    KIND = "Pod"
    API_VERSION = "v1"
    NAMESPACED = True

    spec: PodSpec
    status: PodStatus = PodStatus()

    @property
    def kubelet_uid(self) -> str:
        """kubelet knows a static pod by the hash of its file, not by the UID of its mirror."""
        return self.metadata.annotations.get("kubernetes.io/config.hash") or self.metadata.uid

    @property
    def is_finished(self) -> bool:
        return self.status.phase in ("Succeeded", "Failed")

    @property
    def is_bound(self) -> bool:
        """Whether it holds resources on a node."""
        return bool(self.spec.node_name) and not self.is_finished

    @property
    def is_pending(self) -> bool:
        """Whether it waits for a node."""
        return not (self.spec.node_name or self.is_finished or self.metadata.deletion_timestamp)

    @property
    def displaces(self) -> list[str]:
        keys = self.metadata.annotations.get(DISPLACES)
        return [key.strip() for key in keys.split(",")] if keys else []

    def claim_key(self, entry: PodClaim) -> str | None:
        """The key of the ResourceClaim behind an entry of `spec.resourceClaims`; None until its template is used."""
        name = entry.resource_claim_name
        for status in self.status.resource_claim_statuses:
            if status.name == entry.name and not name:
                name = status.resource_claim_name
        return f"{self.namespace}/{name}" if name else None

    @property
    def claim_keys(self) -> list[str]:
        """Every ResourceClaim that it refers to, the one for its extended resources included."""
        keys = [key for entry in self.spec.resource_claims if (key := self.claim_key(entry))]
        if extended := self.status.extended_resource_claim_status:
            keys.append(f"{self.namespace}/{extended.resource_claim_name}")
        return keys
