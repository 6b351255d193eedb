"""A node's hardware."""

from typing import Literal

from allocator.model.base import Value


class Cpu(Value, frozen=True):
    """An online CPU, with the ids that kubelet gives it: a core's id is that of its lowest online CPU."""

    id: int
    core: int
    socket: int
    numa: int
    uncore: int
    l3: int | None = None  # The physical cache. kubelet's uncore is the socket where that is absent or node-sized.


class NumaNode(Value, frozen=True):
    id: int
    memory_bytes: int | None = None
    distances: dict[int, int] = {}


class PciDevice(Value, frozen=True):
    kind: Literal["gpu", "nic"]
    name: str
    address: str = ""
    pcie_root: str = ""
    numa: int | None = None


class Machine(Value, frozen=True):
    cpus: tuple[Cpu, ...] = ()
    numa_nodes: tuple[NumaNode, ...] = ()  # Those without CPUs too.
    offline_cpus: tuple[int, ...] = ()
    devices: tuple[PciDevice, ...] = ()
