"""Pins a count or some pods on one node, step by step, under one or two choices of policy."""

from msgspec.structs import replace

from allocator.cpu.admission import Verdict
from allocator.cpu.demand import CPU, ContainerDemand, PodDemand, pod_demand
from allocator.cpu.kubelet import CpuHolding
from allocator.cpu.layout import group_cpus, layout_of, touched
from allocator.cpu.node import NodeCpus
from allocator.cpu.policy import MASK_BITS, MAX_NODES_OPTION, options_turned_on
from allocator.cpu.resource import CpuResource
from allocator.cpu.startup import as_static, node_settings, set_up
from allocator.cpu.trace import story
from allocator.cpu.views import (
    MAX_OPTION_SETS,
    MAX_PODS,
    Assignment,
    AssignmentRequest,
    AssignmentResult,
    AssignmentStep,
    Footprint,
    PodAssignment,
    PolicyChoice,
)
from allocator.model.bitset import union
from allocator.model.cluster import Cluster
from allocator.model.cpuset import MAX_CPU_ID, format_cpuset, parse_cpuset
from allocator.model.errors import InputError
from allocator.model.facts import NodeFacts
from allocator.model.kubelet import KubeletSettings
from allocator.model.machine import Machine
from allocator.model.policy_names import CLOSEST, CPU_POLICY_OPTIONS, TOPOLOGY_POLICIES, TOPOLOGY_SCOPES
from allocator.model.progress import Progress
from allocator.model.report import Notice

_COUNT_POD, _COUNT_CONTAINER = "request", "main"
_NOT_PINNED = "Nothing is pinned: that takes a Guaranteed pod, no pod-level resources, and a whole number of CPUs."


def check_request(cluster: Cluster, request: AssignmentRequest) -> None:
    """Raises InputError unless the request can be run. Settings that kubelet refuses are a result, not an error."""
    _machine(cluster, request.node)
    _demands(cluster, request)
    if not 1 <= len(request.choices) <= MAX_OPTION_SETS:
        raise InputError(f"give between 1 and {MAX_OPTION_SETS} sets of options", field="choices")
    _check_known(request.start, ("current", "empty"), "start")
    for choice in request.choices:
        for option in choice.options or ():
            _check_known(option, tuple(CPU_POLICY_OPTIONS), "options")
        _check_known(choice.topology_policy, TOPOLOGY_POLICIES, "topologyPolicy")
        _check_known(choice.topology_scope, TOPOLOGY_SCOPES, "topologyScope")
        try:
            parse_cpuset(choice.reserved_cpus or "")
        except InputError as error:
            raise InputError(error.problem, field="reservedCpus") from None


def assign_cpus(cluster: Cluster, request: AssignmentRequest, progress: Progress | None = None) -> AssignmentResult:
    check_request(cluster, request)
    demands, machine = _demands(cluster, request), _machine(cluster, request.node)
    facts, node = cluster.facts[request.node], cluster.nodes.get(request.node)
    own = as_static(node_settings(facts, node, machine), facts, node, machine)
    current = CpuResource(cluster).node(request.node) if request.start == "current" else None
    assignments = []
    for done, choice in enumerate(request.choices):
        settings = _chosen(own, choice)
        cpus = NodeCpus(set_up(replace(facts, kubelet=settings), node))
        if current:
            cpus.take_over(current, leaving_out=demands)
        before = cpus.pinning()
        filled_in = _as_choice(settings, before.reserved)
        if before.problem:
            assignments.append(Assignment(filled_in, "refused", before))
            continue
        verdicts = {}
        for key, demand in demands.items():
            verdicts[key] = cpus.admit(key, demand)
            if progress:
                progress(done * len(demands) + len(verdicts), len(request.choices) * len(demands))
        admitted = {key: verdict.holding for key, verdict in verdicts.items() if not verdict.cause}
        assignment = Assignment(
            choice=filled_in,
            outcome="placed" if len(admitted) == len(verdicts) else "rejected",
            before=before,
            pods=tuple(_pod(key, verdict, cpus, machine, request.node) for key, verdict in verdicts.items()),
            steps=_steps(admitted),
            footprint=_footprint(machine, union(holding.cpus for holding in admitted.values())),
            warnings=(*cpus.notices, *_not_static(facts)),
        )
        assignments.append(assignment)
    return AssignmentResult(request.node, tuple(assignments))


def _steps(admitted: dict[str, CpuHolding]) -> tuple[AssignmentStep, ...]:
    return tuple(
        AssignmentStep(key, container, step.kind, format_cpuset(step.cpus), step.what, step.why)
        for key, holding in admitted.items()
        for container, step in holding.steps
    )


def _check_known(value: str | None, known: tuple[str, ...], field: str) -> None:
    if value is not None and value not in known:
        raise InputError(f"{value[:60]!r} is not one of {', '.join(known)}", field=field)


def _machine(cluster: Cluster, node: str) -> Machine:
    if node not in cluster.nodes and node not in cluster.facts:
        raise InputError(f"the cluster has no node {node[:253]!r}", field="node")
    machine = cluster.facts.get(node, NodeFacts()).machine
    if not (machine and machine.cpus):
        raise InputError(
            f"the CPUs of {node} are not known; add the output of lscpu -p or lstopo --of xml", field="node"
        )
    return machine


def _demands(cluster: Cluster, request: AssignmentRequest) -> dict[str, PodDemand | None]:
    pod_count = len(request.pod_keys) + len(request.pods)
    if bool(request.count) == bool(pod_count):
        raise InputError("give either a number of CPUs or some pods", field="count")
    if not 0 <= request.count <= MAX_CPU_ID + 1:
        raise InputError(f"the number of CPUs must be between 1 and {MAX_CPU_ID + 1}", field="count")
    if request.count:
        return {_COUNT_POD: PodDemand((ContainerDemand(_COUNT_CONTAINER, ((CPU, request.count),)),))}
    if pod_count > MAX_PODS:
        raise InputError(f"{pod_count} pods are more than the limit of {MAX_PODS}", field="pods")
    if missing := [key for key in request.pod_keys if key not in cluster.pods]:
        raise InputError(f"the cluster has no pod {missing[0][:320]!r}", field="podKeys")
    demands: dict[str, PodDemand | None] = {}
    for pod in (*(cluster.pods[key] for key in request.pod_keys), *request.pods):
        if pod.key in demands:
            raise InputError(f"the pod {pod.key} is given twice", field="pods")
        demands[pod.key] = pod_demand(pod)
    return demands


def _chosen(settings: KubeletSettings, choice: PolicyChoice) -> KubeletSettings:
    """Whoever tries an option or a policy would also turn on what it needs, so gates and the node limit are lifted."""
    topology_options = dict(settings.topology_manager_policy_options)
    if choice.prefer_closest_numa_nodes is not None:
        topology_options[CLOSEST] = str(choice.prefer_closest_numa_nodes).lower()
    if choice.topology_policy:
        topology_options.setdefault(MAX_NODES_OPTION, str(MASK_BITS))
    if choice.options is not None:
        gates = {"CPUManagerPolicyAlphaOptions": True, "CPUManagerPolicyBetaOptions": True}
        settings = replace(
            settings, cpu_manager_policy_options=dict.fromkeys(choice.options, "true"), feature_gates=gates
        )
    return replace(
        settings,
        topology_manager_policy=choice.topology_policy or settings.topology_manager_policy,
        topology_manager_scope=choice.topology_scope or settings.topology_manager_scope,
        topology_manager_policy_options=topology_options,
        reserved_system_cpus=choice.reserved_cpus or settings.reserved_system_cpus,
    )


def _as_choice(settings: KubeletSettings, reserved: str) -> PolicyChoice:
    return PolicyChoice(
        options=options_turned_on(settings.cpu_manager_policy_options),
        topology_policy=settings.topology_manager_policy,
        topology_scope=settings.topology_manager_scope,
        prefer_closest_numa_nodes=CLOSEST in options_turned_on(settings.topology_manager_policy_options),
        reserved_cpus=reserved or settings.reserved_system_cpus,
    )


def _not_static(facts: NodeFacts) -> list[Notice]:
    if facts.kubelet and facts.kubelet.cpu_manager_policy == "static":
        return []
    message = "No KubeletConfiguration sets the static CPU policy for this node. This is what it would do with it."
    return [Notice("static_policy_assumed", message)]


def _pod(key: str, verdict: Verdict, cpus: NodeCpus, machine: Machine, node: str) -> PodAssignment:
    holding, cause = verdict
    if cause:
        return PodAssignment(key, "rejected", cause.sentence(node), cause.code)
    stories = [f"{name}: {story(step for owner, step in holding.steps if owner == name)}" for name, _ in holding.pins]
    return PodAssignment(
        key,
        "placed",
        "; ".join(stories) or _NOT_PINNED,
        cpus=cpus.cpusets(holding),
        footprint=_footprint(machine, holding.cpus),
        warnings=holding.notices,
    )


def _footprint(machine: Machine, cpus: int) -> Footprint:
    layout = layout_of(machine.cpus)
    caches = group_cpus((cpu.uncore if cpu.l3 is None else cpu.l3, 1 << cpu.id) for cpu in machine.cpus)
    cores = [layout.cores[core] for core in touched(layout.cores, cpus)]
    whole = sum(core & cpus == core for core in cores)
    return Footprint(
        cpus=format_cpuset(cpus),
        count=cpus.bit_count(),
        numa_nodes=tuple(touched(layout.numa, cpus)),
        sockets=tuple(touched(layout.sockets, cpus)),
        l3_caches=tuple(touched(caches, cpus)),
        whole_cores=whole,
        split_cores=len(cores) - whole,
    )
