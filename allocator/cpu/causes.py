"""Why kubelet refuses a pod that the scheduler has bound."""

from collections.abc import Sequence
from itertools import combinations, islice
from typing import ClassVar

from allocator.cpu.demand import CPU, is_memory
from allocator.cpu.hints import Hints, best_preferred
from allocator.cpu.masks import MaskBudget, narrowest
from allocator.cpu.trace import named
from allocator.model.base import Value
from allocator.model.bitset import from_members, members
from allocator.model.causes import Cause, Outcome
from allocator.model.wording import byte_size, counted

PerNode = tuple[tuple[int, int], ...]  # NUMA id and amount.
_LISTED_HINTS = 8
_SETS_TRIED = 300


class ResourceHints(Value, frozen=True, omit_defaults=False):
    resource: str
    wanted: int
    free: PerNode
    preferred_width: int  # The NUMA nodes that it would take on an empty machine.
    narrowest: tuple[tuple[int, ...], ...]  # The first few of the narrowest sets that could serve it now.
    has_preferred: bool

    @classmethod
    def of(cls, hints: Hints, budget: MaskBudget) -> "ResourceHints":
        first = narrowest(hints.families, budget) or 0
        nodes = list(members(hints.nodes))
        tried = map(from_members, islice(combinations(nodes, first.bit_count()), _SETS_TRIED))
        sets = {first, *(each for each in tried if any(family.has(each) for family in hints.families))} - {0}
        return cls(
            hints.resource,
            hints.supply.wanted,
            tuple((node, hints.supply.amounts[node]) for node in nodes),
            hints.preferred_width,
            tuple(tuple(members(each)) for each in sorted(sets)[:_LISTED_HINTS]),
            best_preferred([hints], None, budget) is not None,
        )

    @property
    def asked(self) -> str:
        return _amount_in_words(self.resource, self.wanted)

    @property
    def places(self) -> str:
        if len(self.narrowest[0]) == 1:
            return "NUMA node " + " or ".join(str(nodes[0]) for nodes in self.narrowest)
        return named("NUMA node", self.narrowest[0]) + (", among others" if len(self.narrowest) > 1 else "")


class Rejection(Cause, frozen=True, kw_only=True):
    """`request` is the container, or empty where the pod is aligned as a whole."""

    outcome: ClassVar[Outcome] = "rejected"

    free_cpus: PerNode = ()

    @property
    def asker(self) -> str:
        return f"container {self.request}" if self.request else "the pod"

    def _refusal(self, node: str, reason: str, detail: str) -> str:
        return f"{_kubelet(node)} rejects it with {reason}: {detail}."


class TopologyAffinity(Rejection, frozen=True, kw_only=True):
    code = "topology_affinity"

    policy: str
    hints: tuple[ResourceHints, ...]

    def sentence(self, node: str) -> str:
        return self._refusal(node, kubelet_reason(self), self._detail())

    def _detail(self) -> str:
        single = self.policy == "single-numa-node"
        for hints in self.hints:
            free = f"free per NUMA node: {_per_node(hints.resource, hints.free)}"
            if not hints.narrowest:
                return f"{self.asker} needs {hints.asked}, and no set of NUMA nodes has that much ({free})"
            if not hints.has_preferred or (single and hints.preferred_width > 1):
                within = (
                    "one NUMA node" if single or hints.preferred_width == 1 else f"{hints.preferred_width} NUMA nodes"
                )
                return (
                    f"{self.asker} needs {hints.asked} within {within} under the {self.policy} policy, "
                    f"but it would take {hints.places} ({free})"
                )
        places = "; ".join(f"{hints.asked} on {hints.places}" for hints in self.hints)
        rule = f"the {self.policy} policy wants all that {self.asker} needs on the same NUMA nodes"
        return f"{rule}, but the room is for {places}"


class SmtAlignment(Rejection, frozen=True, kw_only=True):
    code = "smt_alignment"

    threads_per_core: int

    def sentence(self, node: str) -> str:
        asked = f"{self.asker} asks for {counted(self.wanted, 'CPU')}"
        if self.wanted % self.threads_per_core:
            detail = (
                f"{asked}, and full-pcpus-only admits only multiples of {self.threads_per_core}, the threads in a core"
            )
        else:
            detail = (
                f"{asked}, and full-pcpus-only counts only the {self.available} that are free on cores without "
                f"a reserved CPU (free per NUMA node: {_per_node(CPU, self.free_cpus)})"
            )
        return self._refusal(node, kubelet_reason(self), detail)


class AllocationFails(Rejection, frozen=True, kw_only=True):
    """The hints passed, or were not asked for, but a manager then cannot serve the container."""

    code = "unexpected_admission_error"

    resource: str
    free: PerNode
    quirks: str = ""  # What went wrong inside kubelet, in sentences.

    def sentence(self, node: str) -> str:
        if self.available < self.wanted:
            problem = f"kubelet has only {_amount_in_words(self.resource, self.available)} left to assign"
        elif self.resource == CPU:
            problem = "kubelet's own accounting fails while it picks them"
        else:
            problem = "no NUMA nodes that the Static memory policy lets it use together have that much"
        free = f"free per NUMA node: {_per_node(self.resource, self.free)}"
        detail = f"{self.asker} needs {_amount_in_words(self.resource, self.wanted)}, but {problem} ({free})"
        return f"{self._refusal(node, kubelet_reason(self), detail)} {self.quirks}".rstrip()


class KubeletHangs(Rejection, frozen=True, kw_only=True):
    code = "kubelet_hangs"

    def sentence(self, node: str) -> str:
        return (
            f"{_kubelet(node)} would hang: with distribute-cpus-across-numa it loops forever on the "
            f"{counted(self.wanted, 'CPU')} of {self.asker}, because it looks for whole cores on NUMA nodes that have "
            f"too few (free per NUMA node: {_per_node(CPU, self.free_cpus)})."
        )


class AlignmentUndecided(Rejection, frozen=True, kw_only=True):
    code = "alignment_undecided"
    outcome = "undecided"

    def sentence(self, node: str) -> str:
        return f"The search for NUMA nodes that {_kubelet(node)} would accept for {self.asker} ran out of budget."


def kubelet_reason(cause: Rejection) -> str:
    """What `kubectl get pod` shows as the status."""
    reasons = {TopologyAffinity: "TopologyAffinityError", SmtAlignment: "SMTAlignmentError"}
    return reasons.get(type(cause), "UnexpectedAdmissionError")


def _amount_in_words(resource: str, amount: int) -> str:
    if resource == CPU:
        return counted(amount, "CPU")
    return f"{_number(resource, amount)} {'of ' * is_memory(resource)}{resource}"


def _kubelet(node: str) -> str:
    return f"kubelet on {node}" if node else "kubelet"


def _number(resource: str, amount: int) -> str:
    return byte_size(amount, as_quantity=True) if is_memory(resource) else f"{amount:,}"


def _per_node(resource: str, amounts: Sequence[tuple[int, int]]) -> str:
    return ", ".join(f"{_number(resource, amount)} on {node}" for node, amount in amounts)
