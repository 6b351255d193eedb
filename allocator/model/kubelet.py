"""The part of a KubeletConfiguration that decides pinning and admission."""

from msgspec import field

from allocator.model.base import Value
from allocator.model.quantity import Quantity

# The static CPU policy's options, and what each does.
CPU_POLICY_OPTIONS = {
    "full-pcpus-only": "Admit only requests for whole cores",
    "distribute-cpus-across-numa": "Split a request evenly over the NUMA nodes that it needs",
    "prefer-align-cpus-by-uncorecache": "Keep a request within as few L3 caches as possible",
    "distribute-cpus-across-cores": "Spread over cores instead of taking sibling threads",
    "align-by-socket": "Align to sockets instead of NUMA nodes",
    "strict-cpu-reservation": "Keep shared containers off the reserved CPUs too",
}
TOPOLOGY_POLICIES = ("none", "best-effort", "restricted", "single-numa-node")
TOPOLOGY_SCOPES = ("container", "pod")
CLOSEST = "prefer-closest-numa-nodes"


class MemoryReservation(Value, frozen=True):
    numa_node: int = 0
    limits: dict[str, Quantity] = {}


class KubeletSettings(Value, frozen=True):
    cpu_manager_policy: str = "none"
    cpu_manager_policy_options: dict[str, str] = {}
    topology_manager_policy: str = "none"
    topology_manager_scope: str = "container"
    topology_manager_policy_options: dict[str, str] = {}
    memory_manager_policy: str = "None"
    reserved_memory: tuple[MemoryReservation, ...] = ()
    reserved_system_cpus: str = field(default="", name="reservedSystemCPUs")
    kube_reserved: dict[str, str] = {}
    system_reserved: dict[str, str] = {}
    eviction_hard: dict[str, str] = {}
    feature_gates: dict[str, bool] = {}
