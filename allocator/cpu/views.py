"""What the pages and stored runs know of pinning. CPU sets are in the kernel's list notation, such as `0-3,8`."""

from typing import Literal

from allocator.model.base import Value
from allocator.model.pods import Pod
from allocator.model.policy_names import CLOSEST
from allocator.model.report import Notice

MAX_OPTION_SETS = 2
MAX_PODS = 256

StepKind = Literal["numa", "socket", "uncore", "cores", "threads"]


class PinnedContainer(Value, frozen=True):
    pod: str  # The pod's key; its UID or the container's id where the cluster has no such pod.
    container: str
    cpus: str


class Pinning(Value, frozen=True, omit_defaults=False):
    """Who holds which CPUs of a node."""

    containers: tuple[PinnedContainer, ...] = ()
    reserved: str = ""
    free: str = ""  # What could still be pinned. Empty unless the CPU policy is static.
    inferred: bool = False  # Worked out by replaying the running pods, not read from kubelet.
    problem: str = ""  # Why kubelet would refuse to start with the node's settings.


class PolicyChoice(Value, frozen=True):
    """Changes to a node's kubelet settings; None keeps the node's own. The CPU policy is always static."""

    options: tuple[str, ...] | None = None  # The names in CPU_POLICY_OPTIONS that are on.
    topology_policy: str | None = None
    topology_scope: str | None = None
    prefer_closest_numa_nodes: bool | None = None
    reserved_cpus: str | None = None

    @property
    def settings(self) -> list[str]:
        """Each in a word or two, once the node's own have been filled in."""
        closest = [CLOSEST] if self.prefer_closest_numa_nodes else []
        policies = [f"policy {self.topology_policy}", f"scope {self.topology_scope}"]
        return [*policies, f"reserved {self.reserved_cpus or 'none'}", *(self.options or ()), *closest]


class AssignmentRequest(Value, frozen=True):
    """Either a count, or pods: those of the cluster by key, then those given whole."""

    node: str
    count: int = 0
    pod_keys: tuple[str, ...] = ()
    pods: tuple[Pod, ...] = ()
    start: Literal["current", "empty"] = "current"
    choices: tuple[PolicyChoice, ...] = (PolicyChoice(),)


class AssignmentStep(Value, frozen=True, omit_defaults=False):
    pod: str
    container: str
    kind: StepKind
    cpus: str
    what: str  # "cores 12 and 13"
    why: str


class Footprint(Value, frozen=True, omit_defaults=False):
    """What a set of CPUs touches."""

    cpus: str = ""
    count: int = 0
    numa_nodes: tuple[int, ...] = ()
    sockets: tuple[int, ...] = ()
    l3_caches: tuple[int, ...] = ()
    whole_cores: int = 0
    split_cores: int = 0  # Cores of which only some threads were taken.


class PodAssignment(Value, frozen=True, omit_defaults=False):
    pod: str
    outcome: Literal["placed", "rejected"]
    message: str  # "main: whole NUMA node 1, then cores 12 and 13", or why kubelet refuses.
    code: str = ""  # Of the cause, when rejected.
    cpus: dict[str, str] = {}
    footprint: Footprint = Footprint()
    warnings: tuple[Notice, ...] = ()


class Assignment(Value, frozen=True, omit_defaults=False):
    """What kubelet does under one choice of policy."""

    choice: PolicyChoice  # With the node's own settings filled in.
    outcome: Literal["placed", "rejected", "refused"]  # refused: kubelet would not start; `before.problem` says why.
    before: Pinning
    pods: tuple[PodAssignment, ...] = ()
    steps: tuple[AssignmentStep, ...] = ()
    footprint: Footprint = Footprint()
    warnings: tuple[Notice, ...] = ()


class AssignmentResult(Value, frozen=True):
    node: str
    assignments: tuple[Assignment, ...]  # One for each choice, in order.
