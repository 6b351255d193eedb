"""CPU assignment on one node under many choices of kubelet's settings."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import TypeVar

from msgspec.structs import replace

from allocator.analysis.what_if.names import find_node, find_pod
from allocator.cpu import AssignmentRequest, AssignmentResult, PolicyChoice, assign_cpus
from allocator.cpu.views import Assignment
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.policy_names import CPU_POLICY_OPTIONS, TOPOLOGY_POLICIES, TOPOLOGY_SCOPES
from allocator.model.wording import listed

Setting = TypeVar("Setting")


def node_to_assign_on(cluster: Cluster, name: str | None) -> str:
    """The node of that name or, without one, the only node whose CPUs are known."""
    if name:
        return find_node(cluster, name).name
    known = [node for node, facts in cluster.facts.items() if facts.machine and facts.machine.cpus]
    if not known:
        raise InputError("no node's CPUs are known; add the output of lscpu -p or lstopo --of xml as a node file")
    if len(known) > 1:
        raise InputError(f"say which; the CPUs of {listed(sorted(known), most=8)} are known", field="node")
    return known[0]


def combinations(
    option_sets: Sequence[tuple[str, ...]],
    policies: Sequence[str],
    scopes: Sequence[str],
    prefer_closest: Sequence[bool],
    reserved_cpus: Sequence[str],
) -> tuple[PolicyChoice, ...]:
    """The node's own settings, then every combination of these. A setting with no values stays the node's own."""
    combined = product(
        _or_own(option_sets), _or_own(policies), _or_own(scopes), _or_own(prefer_closest), _or_own(reserved_cpus)
    )
    return tuple(dict.fromkeys([PolicyChoice(), *(PolicyChoice(*values) for values in combined)]))


def _or_own(values: Sequence[Setting]) -> Sequence[Setting | None]:
    return [*values] or [None]


def compare_choices(
    cluster: Cluster, request: AssignmentRequest, *, with_single_changes: bool = True
) -> AssignmentResult:
    """An assignment for each of the request's choices, then for each single change to the last of them."""
    request = replace(request, pod_keys=tuple(find_pod(cluster, key).key for key in request.pod_keys))

    def assign(choice: PolicyChoice) -> Assignment:
        return assign_cpus(cluster, replace(request, choices=(choice,))).assignments[0]

    assignments = [assign(choice) for choice in request.choices]
    if with_single_changes:
        changes = _single_changes(request.choices[-1], assignments[-1].choice)
        tried = [assignment.choice for assignment in assignments]
        assignments += [assignment for assignment in map(assign, changes) if assignment.choice not in tried]
    return AssignmentResult(request.node, tuple(assignments))


def is_admitted(result: AssignmentResult) -> bool:
    """Whether a changed choice admits every pod, or the node's own if it is the only one."""
    own, *changed = result.assignments
    return any(assignment.outcome == "placed" for assignment in changed or [own])


def _single_changes(choice: PolicyChoice, in_effect: PolicyChoice) -> Iterator[PolicyChoice]:
    """`in_effect` is `choice` with the node's own settings filled in."""
    for policy in TOPOLOGY_POLICIES:
        yield replace(choice, topology_policy=policy)
    for scope in TOPOLOGY_SCOPES:
        yield replace(choice, topology_scope=scope)
    yield replace(choice, prefer_closest_numa_nodes=not in_effect.prefer_closest_numa_nodes)
    for option in CPU_POLICY_OPTIONS:
        toggled = set(in_effect.options or ()) ^ {option}
        yield replace(choice, options=tuple(name for name in CPU_POLICY_OPTIONS if name in toggled))
