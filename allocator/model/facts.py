"""What is known of a node beyond its Kubernetes objects."""

from allocator.model.base import Value
from allocator.model.kubelet import KubeletSettings
from allocator.model.machine import Machine
from allocator.model.quantity import Quantity


class Pin(Value, frozen=True):
    """What kubelet recorded for one container. A state file knows the pod's UID, PodResources its name."""

    cpus: tuple[int, ...]
    container: str = ""
    pod: str = ""
    pod_uid: str = ""
    container_id: str = ""


class PluginDevice(Value, frozen=True):
    """A device plugin's device. It is free if `pod`, a key such as ns/name, is empty."""

    resource: str
    id: str
    numa: tuple[int, ...] = ()
    pod: str = ""
    container: str = ""


class MemoryBlock(Value, frozen=True):
    """Memory or huge pages that the static memory policy gave to a container, or counts as used by none."""

    pod: str
    container: str
    resource: str
    size: int
    numa: tuple[int, ...] = ()
    pod_uid: str = ""  # This and the next two come only from the state file, which has no pod names.
    shares: tuple[int, ...] = ()  # How much of it each of those NUMA nodes gave.
    split_off: tuple[int, ...] = ()  # Those of them that kubelet has since grouped on their own.


class ZoneResource(Value, frozen=True):
    capacity: Quantity
    allocatable: Quantity
    available: Quantity


class Zone(Value, frozen=True):
    """A NUMA node's counts in a NodeResourceTopology."""

    numa: int
    resources: dict[str, ZoneResource] = {}


class NodeFacts(Value, frozen=True):
    """From one file, or from all of a node's files added up. None means that no file says."""

    machine: Machine | None = None
    kubelet: KubeletSettings | None = None
    pins: tuple[Pin, ...] | None = None
    contradictions: tuple[str, ...] = ()
    cpu_policy: str | None = None  # This and the next two are as the state file has them.
    shared_cpus: tuple[int, ...] | None = None
    pod_pins: tuple[Pin, ...] = ()  # Sets pinned for a whole pod, which its containers' pins divide.
    plugin_devices: tuple[PluginDevice, ...] = ()
    memory_blocks: tuple[MemoryBlock, ...] = ()
    zones: tuple[Zone, ...] = ()


class NodeFile(Value, frozen=True):
    """What one file says of a node. `node` is set only where the file itself names it."""

    format: str
    facts: NodeFacts
    node: str = ""
