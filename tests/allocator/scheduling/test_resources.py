"""Devices, pinned CPUs and plain resources in one run."""

from allocator.model.cluster import Cluster
from allocator.model.facts import NodeFacts
from allocator.model.kubelet import KubeletSettings
from allocator.model.machine import Cpu, Machine, NumaNode
from allocator.scheduling import Scheduler
from tests.allocator.scheduling.shapes import nodes_of, run, taint
from tests.answers import devices_of
from tests.builders import (
    claim,
    device,
    device_class,
    exactly,
    node,
    pod,
    request,
    resource_slice,
    running,
    template,
    where,
)


def gpu_node(name, count, model="big", **fields):
    return node(name, **fields), resource_slice(name, [device(f"gpu-{n}", model=model) for n in range(count)])


def wanting(count, requests=None, selector=None):
    return device_class(), template("t", request(count=count, selector=selector)), pod("p", requests, templates=["t"])


def test_a_node_without_the_devices_is_not_closer_for_lacking_only_cpu():
    full = pod("full", {"cpu": 64}, nodeName="a")
    cause = run(node("a"), full, *gpu_node("b", 2), *wanting(4, {"cpu": 1}))["p"].cause
    assert (cause.nodes, cause.available) == (("b",), 2)
    assert [(other.code, other.nodes) for other in cause.others] == [("selector_matches_nothing", ("a",))]


def test_the_node_with_the_smallest_shortfall_leads():
    held = [*running("x", "a", "gpu-0", "gpu-1", "gpu-2"), *running("y", "b", "gpu-0")]
    cause = run(*gpu_node("a", 4), *gpu_node("b", 4), *held, *wanting(4))["p"].cause
    assert (cause.code, cause.nodes, cause.holders) == ("not_enough_free_devices", ("b",), ("default/y",))


def test_a_taint_leads_when_only_tainted_nodes_have_the_devices():
    cause = run(node("a"), node("b", spec=taint("gpu")), *gpu_node("c", 1, spec=taint("gpu")), *wanting(1))["p"].cause
    assert (cause.code, cause.nodes) == ("node_tainted", ("c",))


def test_a_missing_class_concerns_no_node():
    cause = run(*gpu_node("a", 1), template("t"), pod("p", templates=["t"]))["p"].cause
    assert (cause.code, cause.others) == ("device_class_missing", ())


def test_a_failing_selector_is_an_error():
    result = run(*gpu_node("a", 1), *wanting(1, selector=where("typo == 1")))["p"]
    assert (result.outcome, result.cause.code) == ("error", "cel_error")


def test_pods_that_share_a_claim_share_its_node_and_devices():
    pods = [pod(name, {"cpu": 32}, claims=["shared"]) for name in "pqr"]
    results = run(device_class(), *gpu_node("a", 1), *gpu_node("b", 1), claim("shared"), *pods)
    assert nodes_of(results) == {"p": "a", "q": "a", "r": None}
    assert devices_of(results["p"]) == devices_of(results["q"]) == ["gpu-0"]


def test_the_node_with_the_preferred_alternative_wins():
    def alternative(model):
        return exactly(selector=where(f"model == '{model}'"), name=model)

    either = template("t", {"name": "gpu", "firstAvailable": [alternative("big"), alternative("small")]})
    results = run(device_class(), *gpu_node("a", 1, "small"), *gpu_node("b", 1), either, pod("p", templates=["t"]))
    assert results["p"].node == "b"


def test_an_extended_resource_comes_from_a_device_plugin_or_else_from_its_class():
    gpus = device_class(extendedResourceName="example.com/gpu")
    pods = [pod(name, {"example.com/gpu": 1}) for name in "pqr"]
    results = run(gpus, *gpu_node("dra", 1), node("plugin", **{"example.com/gpu": 1}), node("none"), *pods)
    assert nodes_of(results) == {"p": "dra", "q": "plugin", "r": None}
    assert (devices_of(results["p"]), devices_of(results["q"])) == (["gpu-0"], [])


def test_a_claim_that_no_pod_uses_is_tried_on_its_own():
    results = run(
        device_class(), *gpu_node("a", 2), claim("used"), pod("p", claims=["used"]), claim("lone"), claim("p")
    )
    assert {name: devices_of(result) for name, result in results.items()} == {
        "p": ["gpu-0"],
        "lone": ["gpu-1"],
        "p (claim)": [],
    }


def test_claims_that_no_pod_uses_go_among_the_pods_of_their_age_in_file_order():
    older = pod("older", metadata={"creationTimestamp": "2026-01-01T00:00:00Z"})
    assert list(run(claim("z"), pod("p"), claim("a"), older)) == ["older", "z", "p", "a"]


def test_releasing_a_bound_pod_frees_its_devices_until_the_trial_ends():
    scheduler = Scheduler(Cluster([*gpu_node("a", 1), *running("x", "a", "gpu-0"), *wanting(1)]))
    pending = scheduler.cluster.pods["default/p"]
    with scheduler.trial():
        scheduler.release("default/x")
        assert scheduler.place(pending) == "a"
    assert scheduler.schedule(pending).cause.holders == ("default/x",)


def test_a_pod_that_kubelet_rejects_keeps_nothing_and_learns_where_it_would_run():
    cpus = tuple(Cpu(id=n, core=n, socket=n // 4, numa=n // 4, uncore=n // 4) for n in range(8))
    machine = Machine(cpus, (NumaNode(0, cpus=(0, 1, 2, 3)), NumaNode(1, cpus=(4, 5, 6, 7))))
    strict = KubeletSettings("static", topology_manager_policy="single-numa-node", reserved_system_cpus="0")

    def guaranteed(name, cpu):
        limits = {"cpu": cpu, "memory": "1Gi"}
        return pod(name, containers=[{"name": "main", "resources": {"limits": limits}}], templates=["t"])

    objects = [device_class(), template("t"), *gpu_node("a", 1, cpu=7), *gpu_node("b", 1, cpu=7)]
    scheduler = Scheduler(Cluster(objects, {"a": NodeFacts(machine, strict)}))
    wide, narrow = scheduler.schedule(guaranteed("wide", 6)), scheduler.schedule(guaranteed("narrow", 4))
    assert (wide.outcome, wide.node, wide.cause.code, wide.claims) == ("rejected", "a", "topology_affinity", {})
    assert wide.cause.admitting_nodes == ("b",)
    assert (narrow.node, narrow.cpus, devices_of(narrow)) == ("a", {"main": "4-7"}, ["gpu-0"])
