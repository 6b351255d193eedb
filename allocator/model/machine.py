"""A node's hardware."""

from typing import Literal

from allocator.model.base import Value

CoreKind = Literal["", "performance", "efficiency"]  # Empty unless the chip is known to be hybrid.


class Cpu(Value, frozen=True):
    """An online CPU, with the ids that kubelet gives it: a core's id is that of its lowest online CPU."""

    id: int
    core: int
    socket: int
    numa: int
    uncore: int
    l3: int | None = None  # The physical cache. kubelet's uncore is the socket where that is absent or node-sized.
    kind: CoreKind = ""


class NumaNode(Value, frozen=True):
    id: int
    memory_bytes: int | None = None  # Huge pages included.
    distances: dict[int, int] = {}
    cpus: tuple[int, ...] = ()
    hugepages: dict[str, int] = {}  # Bytes by resource name, such as hugepages-1Gi.
    assumed: bool = False  # Made up, to hold CPUs that the file puts in no node.


class PciDevice(Value, frozen=True):
    kind: Literal["gpu", "nic", "display"]
    name: str  # Such as GPU0, mlx5_0 or eth0.
    address: str = ""
    pcie_root: str = ""
    numa: int | None = None  # Set when it is local to exactly one node.
    local_nodes: tuple[int, ...] = ()
    local_cpus: tuple[int, ...] = ()  # Only nvidia-smi gives these.
    label: str = ""  # Its row in nvidia-smi's matrix.
    model: str = ""
    class_id: str = ""
    vendor_id: str = ""
    device_id: str = ""


class Link(Value, frozen=True):
    """How two devices, given by name, are connected, in nvidia-smi's words: NV18, PIX, PXB, PHB, NODE or SYS."""

    first: str
    second: str
    kind: str


class Machine(Value, frozen=True):
    """It has no `cpus` if it is known only from files without a sibling map, such as numactl's."""

    cpus: tuple[Cpu, ...] = ()
    numa_nodes: tuple[NumaNode, ...] = ()  # Those without CPUs too.
    offline_cpus: tuple[int, ...] = ()
    devices: tuple[PciDevice, ...] = ()  # GPUs and NICs.
    displays: tuple[PciDevice, ...] = ()  # Management chips, which are not GPUs although their PCI class is the same.
    links: tuple[Link, ...] = ()  # Each pair once.
    from_slices: bool = False  # Built from a CPU driver's devices, which leave out the reserved CPUs.
