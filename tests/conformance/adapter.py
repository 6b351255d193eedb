"""Connects the conformance runner to the engine."""

from allocator import dra, readers
from allocator.cel import CompileError, EvaluationError, compile_selector
from allocator.cpu.accumulator import CpuOptions, take_cpus
from allocator.cpu.causes import kubelet_reason
from allocator.cpu.current import current_cpus
from allocator.cpu.demand import pod_demand
from allocator.cpu.layout import layout_of
from allocator.model.base import from_plain, to_plain
from allocator.model.cluster import Cluster
from allocator.model.cpuset import format_cpuset, parse_cpuset
from allocator.model.errors import InputError
from allocator.model.gates import FeatureGates
from allocator.model.slices import Device
from allocator.readers import read_objects
from allocator.sharing import CardResource
from tests.conformance.machines import cpus_of, facts_of
from tests.conformance.topology import describe

compile_selector("device.driver == ''", FeatureGates())  # The CEL libraries are imported on first use.


def fit(question):
    (pod,) = read_objects([question["pod"]])
    cluster = Cluster([*read_objects(question["objects"]), pod])
    cards = CardResource(cluster)
    need = cards.need(pod)
    if (best := cards.best(need)) is None:
        return {"node": None, "reasons": {node: dict(cards.fit(need, node).reasons) for node in cluster.nodes}}
    node, grant = best
    devices = {}
    for share in grant.shares:
        devices.setdefault(share.container, []).append({"id": share.card, "memory": share.memory, "cores": share.cores})
    return {"node": node, "devices": devices}


def read(data):
    try:
        (file,) = readers.read(data, "").node_files
    except InputError as error:
        return {"refused": str(error)}
    return describe(file.facts)


def assign(question):
    options = CpuOptions.named(name for name, is_on in question["options"].items() if is_on)
    layout = layout_of(cpus_of(question))
    taken = take_cpus(layout, parse_cpuset(question["available"]), question["count"], options)
    return None if taken is None else format_cpuset(taken)


def admit(question):
    node, answers = current_cpus(facts_of(question)), []
    for step in question["steps"]:
        if "remove" in step:
            node.release(f"default/{step['remove']}")
            continue
        (pod,) = read_objects([step["add"]])
        holding, cause = node.admit(pod.key, pod_demand(pod))
        answer = {"reason": kubelet_reason(cause)} if cause else {"cpus": node.cpusets(holding)}
        answers.append({"admitted": cause is None, **answer})
    return answers


def select(question):
    try:
        selector = compile_selector(question["expression"], FeatureGates.from_names(question["featureGates"]))
        return selector.matches(question["driver"], from_plain(question["device"], Device))
    except CompileError:
        return "compile-error"
    except EvaluationError:
        return "runtime-error"


def _claims_on_node(question):
    cluster = Cluster(read_objects(question["objects"]))
    return cluster, question["node"], question["claims"], FeatureGates.from_names(question["featureGates"])


def allocate(question):
    try:
        verdict = dra.allocate(*_claims_on_node(question))
    except InputError:
        return {"outcome": "invalid"}
    return {"outcome": verdict.outcome, "allocations": to_plain(verdict.allocations)}


def scheduler_times_out(question):
    return dra.scheduler_times_out(*_claims_on_node(question))
