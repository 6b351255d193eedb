"""What is known of a node beyond its Kubernetes objects."""

from allocator.model.base import Value
from allocator.model.kubelet import KubeletSettings
from allocator.model.machine import Machine


class Pin(Value, frozen=True):
    """What kubelet recorded for one container. A state file knows the pod's UID, PodResources its name."""

    cpus: tuple[int, ...]
    container: str = ""
    pod: str = ""
    pod_uid: str = ""
    container_id: str = ""


class NodeFacts(Value, frozen=True):
    """From one file, or from all of a node's files added up. None means that no file says."""

    machine: Machine | None = None
    kubelet: KubeletSettings | None = None
    pins: tuple[Pin, ...] | None = None
    contradictions: tuple[str, ...] = ()


class NodeFile(Value, frozen=True):
    """What one file says of a node. `node` is set only where the file itself names it."""

    format: str
    facts: NodeFacts
    node: str = ""
