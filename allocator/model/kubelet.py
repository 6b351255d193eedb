"""The part of a KubeletConfiguration that decides pinning and admission."""

from msgspec import field

from allocator.model.base import Value
from allocator.model.quantity import Quantity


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
