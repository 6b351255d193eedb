import pytest

from allocator.dra import DeviceResource
from allocator.model.base import from_plain
from allocator.model.cluster import Cluster
from allocator.model.gates import FeatureGates
from allocator.model.slices import DeviceTaintRule
from allocator.scheduling import Options, Scheduler, simulate
from tests.answers import devices_of
from tests.builders import (
    GPU,
    claim,
    counters,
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


def gpus(count, **attributes):
    return [device(f"gpu-{index}", **attributes) for index in range(count)]


def one_node(devices, *objects):
    return Cluster([node("a"), device_class(), resource_slice("a", devices), *objects])


def test_each_pod_gets_its_own_claim_from_a_template():
    pods = [pod(name, templates=["gpu"]) for name in "xyz"]
    results = simulate(one_node(gpus(2), template("gpu"), *pods)).pods
    assert [(result.outcome, devices_of(result)) for result in results] == [
        ("placed", ["gpu-0"]),
        ("placed", ["gpu-1"]),
        ("unschedulable", []),
    ]


def test_pods_that_share_a_claim_share_its_device_and_its_node():
    slices = [resource_slice(name, gpus(1)) for name in "ab"]
    cluster = Cluster(
        [node("a"), node("b"), device_class(), *slices, claim("c"), *(pod(n, {"cpu": 8}, claims=["c"]) for n in "xy")]
    )
    assert [(result.node, devices_of(result)) for result in simulate(cluster).pods] == [("a", ["gpu-0"])] * 2


def test_a_shared_claim_is_freed_with_its_last_pod():
    scheduler = Scheduler(one_node(gpus(1), claim("c"), template("gpu")))
    late = pod("late", templates=["gpu"])
    assert [scheduler.place(pod(name, claims=["c"])) for name in "xy"] == ["a", "a"]
    scheduler.release("default/x")
    assert scheduler.verdict(late, "a").code == "not_enough_free_devices"
    scheduler.release("default/y")
    assert scheduler.verdict(late, "a") is None


def test_undoing_a_placement_leaves_a_claim_that_was_allocated_before():
    _, allocated = running("c", "a", "gpu-0")
    scheduler = Scheduler(one_node(gpus(1), allocated, template("gpu")))
    with scheduler.trial():
        assert scheduler.place(pod("x", claims=["c"])) == "a"
    assert scheduler.verdict(pod("y", templates=["gpu"]), "a").code == "not_enough_free_devices"


def test_a_device_on_the_network_is_given_once_across_nodes():
    fabric = resource_slice("", gpus(1), name="fabric", pool={"name": "fabric"}, allNodes=True)
    pods = [pod(name, templates=["gpu"]) for name in "xy"]
    first, second = simulate(Cluster([node("a"), node("b"), device_class(), fabric, template("gpu"), *pods])).pods
    assert first.claims["gpu"].node_selector is None
    assert (second.outcome, second.cause.node_count) == ("unschedulable", 2)


def test_a_pool_reaches_only_the_nodes_that_its_selector_names():
    rack = {"nodeSelectorTerms": [{"matchExpressions": [{"key": "rack", "operator": "In", "values": ["2"]}]}]}
    pool = resource_slice("", gpus(1), name="rack", pool={"name": "rack"}, nodeSelector=rack)
    nodes = [node("a", {"rack": "1"}), node("b", {"rack": "2"})]
    (result,) = simulate(Cluster([*nodes, device_class(), pool, claim("c"), pod("x", claims=["c"])])).pods
    assert (result.node, result.claims["c"].node_selector) == ("b", pool.spec.node_selector)


def test_counters_and_devices_in_one_slice_stay_on_their_node():
    halves = [
        device(name, {"consumesCounters": [{"counterSet": "card", "counters": counters(memory=6)}]}) for name in "pq"
    ]
    combined = resource_slice("b", halves, sharedCounters=[{"name": "card", "counters": counters(memory=10)}])
    pods = [pod(name, templates=["gpu"]) for name in "xy"]
    first, second = simulate(Cluster([node("a"), node("b"), device_class(), combined, template("gpu"), *pods])).pods
    assert (first.node, second.cause.code, second.cause.holders) == ("b", "counters_exhausted", ("default/x",))


@pytest.mark.parametrize(
    ("selector", "gates", "taken"),
    [
        ({"device": "gpu-0"}, FeatureGates(), ["gpu-1"]),
        ({"driver": GPU, "pool": "a"}, FeatureGates(), []),
        ({"driver": "other"}, FeatureGates(), ["gpu-0"]),
        ({}, FeatureGates(), []),
        (None, FeatureGates(), ["gpu-0"]),
        ({}, FeatureGates(device_taint_rules=False), ["gpu-0"]),
    ],
)
def test_a_taint_rule_taints_the_devices_that_it_selects(selector, gates, taken):
    spec = {"deviceSelector": selector, "taint": {"key": "repair", "effect": "NoSchedule"}}
    rule = from_plain({"metadata": {"name": "rule"}, "spec": spec}, DeviceTaintRule)
    (result,) = simulate(one_node(gpus(2), rule, claim("c"), pod("x", claims=["c"])), Options(gates=gates)).pods
    assert devices_of(result) == taken


def test_a_class_serves_an_extended_resource_where_no_plugin_does():
    nodes = [node("a"), node("b", **{"example.com/gpu": 2})]
    served = device_class(extendedResourceName="example.com/gpu")
    pods = [pod(name, {"example.com/gpu": 2, "cpu": 1}) for name in "xyz"]
    results = simulate(Cluster([*nodes, served, resource_slice("a", gpus(3)), *pods])).pods
    assert [(result.node, devices_of(result)) for result in results] == [
        ("a", ["gpu-0", "gpu-1"]),
        ("b", []),
        (None, []),
    ]


def test_init_containers_reuse_the_devices_of_an_extended_resource():
    name = f"deviceclass.resource.kubernetes.io/{GPU}"
    init = [{"name": "setup", "resources": {"limits": {name: 3}}}]
    (result,) = simulate(one_node(gpus(4), pod("x", {name: 2}, initContainers=init))).pods
    assert len(devices_of(result)) == 3


def test_a_node_with_an_earlier_alternative_is_preferred():
    choices = [{"name": model, **exactly(selector=where(f"model == '{model}'"))} for model in ("new", "old")]
    slices = [resource_slice("a", gpus(1, model="old")), resource_slice("b", gpus(1, model="new"))]
    wanted = claim("c", {"name": "gpu", "firstAvailable": choices})
    (result,) = simulate(Cluster([node("a"), node("b"), device_class(), *slices, wanted, pod("x", claims=["c"])])).pods
    assert (result.node, result.claims["c"].devices.results[0].request) == ("b", "gpu/new")


def test_a_pod_that_the_scheduler_would_time_out_on_is_told_which_order_avoids_it():
    cpus = [device(f"cpu-{index}", core=index // 2) for index in range(128)]
    broad, narrow = request("broad", 16, where("core < 16")), request("narrow", 16, where("core < 8"))
    warnings = {}
    for order in ((broad, narrow), (narrow, broad)):
        (result,) = simulate(one_node(cpus, claim("c", *order), pod("x", claims=["c"]))).pods
        assert result.outcome == "placed"
        warnings[order[0]["name"]] = [each.message for each in result.warnings if each.code == "scheduler_timeout"]
    assert warnings["narrow"] == []
    assert warnings["broad"][0].endswith("Reorder the requests to avoid that: narrow and broad.")


def test_the_inventory_tells_the_states_of_devices_apart():
    card = {"consumesCounters": [{"counterSet": "card", "counters": counters(memory=8)}]}
    tainted = {"taints": [{"key": "xid", "effect": "NoExecute"}]}
    devices = [device("held", card), device("blocked", card), device("tainted", tainted), device("free")]
    published = resource_slice("a", devices, sharedCounters=[{"name": "card", "counters": counters(memory=8)}])
    partial = resource_slice("a", [device("unavailable")], driver="nic", pool={"resourceSliceCount": 2})
    cluster = Cluster([node("a"), published, partial, *running("x", "a", "held")])
    complete, incomplete = DeviceResource(cluster, FeatureGates()).inventory("a")
    views = [view for pool in (complete, incomplete) for view in pool.slices[0].devices]
    assert [view.state for view in views] == ["allocated", "blocked", "tainted", "free", "unavailable"]
    assert views[0].holdings[0].pods == ("default/x",)
    assert (str(complete.counter_sets["card"]["memory"].drawn), complete.slices[0].limit) == ("8", 64)
    assert (incomplete.status, incomplete.problem) == ("incomplete", "it has 1 slice and says it has 2")


def test_a_refusal_names_a_claim_whose_pod_is_gone():
    holder, its_claim = running("old", "a", "gpu-0")
    objects = [its_claim, template("gpu"), pod("new", templates=["gpu"])]
    (with_holder,), (without,) = (simulate(one_node(gpus(1), *objects, *more)).pods for more in ([holder], []))
    assert "Claim" not in with_holder.cause.message
    assert "Claim default/old still holds devices, but its pod has finished" in without.cause.message
