import pytest

from allocator.analysis.scaling import ScaleOptions, nodes_yaml, plan_scale_up, typed_policy
from allocator.analysis.scaling.templates import Templates
from allocator.analysis.scaling.workbench import Workbench
from allocator.model.base import from_plain
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.facts import NodeFacts
from allocator.model.kubelet import KubeletSettings
from allocator.model.quotas import CapacityQuota
from allocator.readers import read
from allocator.scheduling import Options
from tests.allocator.analysis.scaling.plans import BASICS, fates, full_node, gpu_limit, like, plan, wanting
from tests.allocator.scheduling.groups.racks import RACK, gang, member, pod_group
from tests.answers import codes
from tests.builders import GPU, device, node, pod, resource_slice, running
from tests.hardware import TAINT, hami_node, hami_pod, machine

LARGE_NODE = [{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n"}, "status": {"capacity": {"cpu": 64}}}]
DAEMON = {"ownerReferences": [{"kind": "DaemonSet", "name": "agent"}]}


def test_nothing_is_added_for_pods_that_fit():
    result = plan([node("a"), pod("p", {"cpu": 1})], like("a"))
    assert (result.add, fates(result)) == ({}, ["a"])


def test_pods_get_real_devices_on_as_few_nodes_as_hold_them():
    result = plan([*full_node("a"), *wanting(4, 4, 4)], like("a"))
    assert (result.add, result.placed_before, result.placed) == ({"a": 2}, 0, 3)
    assert {each.pool for each in result.pods[0].claims["gpus-4"].devices.results} == {"a-new-1"}


@pytest.mark.parametrize(
    ("limit", "used", "after", "needed"),
    [
        (gpu_limit(31), 8, 24, [32, 40]),
        ({"resource": "cores", "max": 200}, 64, 192, [256, 320]),
        ({"resource": "memory", "max": "800Gi"}, 256 << 30, 768 << 30, [1024 << 30, 1280 << 30]),
        ({"resource": "nodes", "max": 3}, 1, 3, [4, 5]),
    ],
)
def test_a_limit_caps_in_whole_nodes_and_says_what_would_admit_each_pod(limit, used, after, needed):
    result = plan([*full_node("a"), *wanting(8, 8, 8, 8)], like("a"), [limit])
    [use] = result.limits
    assert (result.add, use.used, use.after, use.binds) == ({"a": 2}, used, after, True)
    assert [(p.cause.code, p.cause.request, p.cause.wanted) for p in result.pods[2:]] == [
        ("limit_reached", use.name, value) for value in needed
    ]


def test_every_limit_that_binds_is_named():
    result = plan([*full_node("a"), *wanting(8)], like("a", max=0), [gpu_limit(8), {"resource": "nodes", "max": 5}])
    assert result.pods[0].cause.message == (
        "Needs 1 more node of a, but gpus allows 8 cards and node group a allows 0 nodes. "
        "Maximums of 16 and 1 would admit it."
    )


def test_a_pod_is_not_told_of_the_limits_that_stop_other_groups():
    objects = [*full_node("a", 2), *full_node("b", 8), *wanting(2, 8)]
    limits = [gpu_limit(most, name=f"M{most}", attribute="model", value=f"M{most}") for most in (2, 8)]
    causes = [each.cause for each in plan(objects, like("a", "b"), limits).pods]
    assert [[limit["name"] for limit in cause.details["limits"]] for cause in causes] == [["M2"], ["M8"]]


def test_a_limit_under_a_selector_stops_only_the_groups_there():
    objects = [*full_node("a", labels={"zone": "x"}), *full_node("b", labels={"zone": "y"}), *wanting(8, 8)]
    result = plan(objects, like("a", "b"), [gpu_limit(16, nodeSelector={"zone": "x"})])
    assert (result.add, result.limits[0].after) == ({"a": 1, "b": 1}, 16)


def test_a_total_that_is_over_already_stops_only_nodes_that_add_to_it():
    objects = [*full_node("a"), node("c", cpu=128), pod("holder", {"cpu": 128}, nodeName="c")]
    result = plan([*objects, *wanting(1), pod("big", {"cpu": 100})], like("a", "c"), [gpu_limit(4)])
    assert (result.add, fates(result), codes(result)) == ({"c": 1}, ["limit_reached", "c-new-1"], ["limit_exceeded"])


@pytest.mark.parametrize(("valid", "added"), [(None, 1), ("True", 1), ("False", 2)])
def test_a_capacity_quota_in_the_cluster_holds_unless_marked_as_not_valid(valid, added):
    conditions = [{"type": "cluster-autoscaler.kubernetes.io/valid", "status": valid}] if valid else []
    spec = {"selector": {"matchLabels": {"zone": "x"}}, "limits": {"resources": {"cpu": 128}}}
    quota = from_plain({"metadata": {"name": "q"}, "spec": spec, "status": {"conditions": conditions}}, CapacityQuota)
    assert plan([*full_node("a", labels={"zone": "x"}), node("b"), quota, *wanting(8, 8)], like("a")).add == {
        "a": added
    }


def test_virtual_nodes_count_for_nothing():
    objects = [node("a"), node("v", {"type": "virtual-kubelet"}, cpu=10000)]
    assert plan(objects, limits=[{"resource": "cores", "max": 100}]).limits[0].used == 64


@pytest.mark.parametrize(
    ("expander", "added"),
    [
        ("least-waste", {"small": 3}),
        ("least-nodes", {"large": 1}),
        ("priority", {"middle": 2}),
        ("price", {"middle": 2}),
        ("most-pods", {"large": 1}),
        ("most-pods,least-waste", {"small": 3}),
        (["most-pods", "priority"], {"middle": 2}),
    ],
)
def test_expanders_choose_and_settle_each_others_ties(expander, added):
    """CPU and memory alone would make the one large node the least wasteful."""
    objects = [*full_node("large", 16), *full_node("middle", 4), *full_node("small", 2), *wanting(2, 2, 2, cpu=2)]
    groups = [*like("large", price=10), *like("middle", price=3, priority=5), *like("small", price=2.5)]
    assert plan(objects, groups, expander=expander).add == added


def test_most_pods_prefers_the_group_that_takes_all():
    objects = [*full_node("small", 2), *full_node("large", 8), *wanting(2, 4)]
    assert plan(objects, like("small", "large"), expander="most-pods").add == {"large": 1}


def test_other_groups_go_on_when_the_best_is_at_its_maximum():
    objects = [*full_node("a"), *full_node("b"), *wanting(8, 8, 8)]
    assert plan(objects, [*like("a", max=1, priority=1), *like("b")], expander="priority").add == {"a": 1, "b": 2}


def test_a_pod_that_no_template_takes_is_told_why_for_each():
    cause = plan([*full_node("a", 4), *full_node("b", 8), *wanting(9)], like("a", "b")).pods[0].cause
    assert (cause.code, [other.nodes for other in cause.others]) == ("no_template_fits", [("b",), ("a",)])
    assert "Wants 9 GPUs. A new b node has" in cause.message


def test_a_fault_that_no_node_could_cure_keeps_its_own_cause():
    pods = [pod("lost", templates=["nope"]), pod("gated", schedulingGates=[{"name": "g"}])]
    assert fates(plan([*full_node("a"), *pods], like("a"))) == fates(plan([*full_node("a"), *pods]))


def test_a_copy_has_the_daemons_but_not_the_cordon_or_the_device_taints():
    cordoned = node("a", spec={"unschedulable": True}, cpu=20)
    objects = [cordoned, resource_slice("a", [device("x", TAINT), device("y")])]
    objects.append(pod("agent", {"cpu": 6}, metadata=DAEMON, nodeName="a"))
    assert fates(plan([*objects, *wanting(1, 1)], like("a"))) == ["a-new-1", "a-new-2"]
    assert fates(plan([*objects, *wanting(2)], like("a"))) == ["a-new-1"]


def test_a_copy_has_the_topology_so_kubelet_pins_cpus_on_it():
    pinned = {"containers": [{"name": "main", "resources": {"limits": {"cpu": 4, "memory": "1Gi"}}}]}
    objects = [node("a", cpu=16), pod("holder", {"cpu": 16}, nodeName="a"), pod("p", **pinned)]
    kubelet = from_plain({"cpuManagerPolicy": "static", "reservedSystemCPUs": "0"}, KubeletSettings)
    cluster = Cluster(objects, {"a": NodeFacts(machine(), kubelet)})
    [result] = plan_scale_up(cluster, ScaleOptions(policy=typed_policy({"nodeGroups": like("a")}))).pods
    assert (result.node, bool(result.cpus["main"])) == ("a-new-1", True)


def test_a_copy_of_a_node_with_shared_cards_has_them_all_free():
    asks = {
        "containers": [{"name": "main", "resources": {"limits": {"nvidia.com/gpu": 1, "nvidia.com/gpumem": 30000}}}]
    }
    objects = [hami_node("a", cards=1), hami_pod("holder", "a", 30000, 0), pod("p", **asks), pod("q", **asks)]
    assert plan(objects, like("a")).add == {"a": 2}


def test_a_group_can_start_from_zero():
    manifests = f"""
        apiVersion: v1
        kind: Node
        metadata: {{name: any}}
        status: {{capacity: {{cpu: 32, memory: 64Gi, pods: 110}}}}
        ---
        apiVersion: resource.k8s.io/v1
        kind: ResourceSlice
        metadata: {{name: gpus}}
        spec: {{driver: {GPU}, pool: {{name: p}}, devices: [{{name: gpu-0}}, {{name: gpu-1}}]}}
    """.replace("\n        ", "\n")
    result = plan(wanting(2, 1, 1), [{"name": "zero", "manifests": manifests}], [gpu_limit(9)])
    assert (result.add, result.placed, result.limits[0].after) == ({"zero": 2}, 3, 4)


def test_pods_that_avoid_each_other_get_a_node_each():
    term = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "x"}}}
    apart = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    pods = [pod(f"p{n}", metadata={"labels": {"app": "x"}}, affinity=apart) for n in range(4)]
    assert plan([node("a"), *pods], like("a")).add == {"a": 3}


def test_the_plan_allows_for_the_scheduler_spreading_small_pods_ahead_of_a_large_one():
    objects = [*full_node("a"), *wanting(1, 1, 1, 1, 8)]
    spread, packed = plan(objects, like("a")), plan(objects, like("a"), scoring="most-allocated")
    assert (spread.add, spread.placed, codes(spread)) == ({"a": 5}, 5, ["spreading_costs_nodes"])
    assert (packed.add, packed.placed, codes(packed)) == ({"a": 2}, 5, [])


def test_no_node_is_added_for_a_pod_that_spreading_would_keep_off_it():
    result = plan([*full_node("a"), *wanting(1, 1, 1, 1, 8)], like("a"), [gpu_limit(32)])
    assert (result.add, result.pods[-1].cause.code, result.pods[-1].cause.wanted) == ({"a": 1}, "limit_reached", 48)
    assert result.pods[-1].cause.message.startswith("Needs 4 more nodes of a for it and the pods ahead of it, but")


def racked(name, rack, gpus=4):
    return full_node(name, gpus, {RACK: rack})


def test_a_gang_gets_nodes_only_if_all_of_it_then_fits():
    objects = [*racked("a", "r1"), *gang("g", [4, 4, 4])]
    assert plan(objects, like("a", max=3)).add == {"a": 3}
    capped = plan(objects, like("a", max=2))
    assert (capped.add, {(p.cause.code, p.cause.wanted) for p in capped.pods}) == ({}, {("limit_reached", 3)})


def test_a_gang_is_not_spread_over_the_racks_of_two_groups():
    objects = [*racked("a", "r1"), *racked("b", "r2"), *racked("c", "r2"), *gang("g", [4, 4, 4])]
    assert plan(objects, like("a", "b", max=2)).add == {}
    assert plan(objects, like("a", "b", "c", max=2)).add == {"b": 2, "c": 1}


def test_a_gang_uses_the_room_that_its_rack_has():
    free = [node("free", {RACK: "r2"}), resource_slice("free", [device(f"gpu-{n}") for n in range(4)])]
    objects = [*racked("a", "r1"), *racked("b", "r2"), *free, *gang("g", [4, 4])]
    assert plan(objects, like("a", "b"), expander="least-nodes").add == {"b": 1}


def test_a_gang_gets_no_nodes_outside_any_rack_unless_the_group_labels_them():
    objects = [*full_node("a", 4), *gang("g", [4, 4])]
    refused = plan(objects, like("a"))
    assert (refused.add, fates(refused)) == ({}, ["no_domain_fits"] * 2)
    assert plan(objects, like("a", labels={RACK: "new"})).add == {"a": 2}


def test_a_gang_may_need_two_kinds_of_node():
    big = [node("c", {RACK: "r1"}, cpu=200), pod("holder", {"cpu": 200}, nodeName="c")]
    members = [pod_group("g", 2), member("g", 0, 4), member("g", 1, requests={"cpu": 150})]
    assert plan([*racked("a", "r1"), *big, *members], like("a", "c")).add == {"a": 1, "c": 1}


def test_a_gang_that_needs_two_kinds_of_node_is_told_the_limits_on_both():
    big = [node("c", {RACK: "r1"}, cpu=200), pod("holder", {"cpu": 200}, nodeName="c")]
    members = [pod_group("g", 2), member("g", 0, 4), member("g", 1, requests={"cpu": 150})]
    assert plan([*racked("a", "r1"), *big, *members], like("a", "c", max=0)).pods[0].cause.message == (
        "Needs 2 more nodes of a and c, but node group a allows 0 nodes and node group c allows 0 nodes. "
        "Maximums of 1 and 1 would admit it."
    )


def half_used(*names):
    slices = [resource_slice(name, [device("gpu-0"), device("gpu-1")]) for name in names]
    return [*map(node, names), *slices, *(item for name in names for item in running(f"on-{name}", name, "gpu-0"))]


def test_nodes_can_go_only_as_far_as_their_pods_fit_on_those_that_stay():
    [gone] = plan(half_used("a", "b", "c")).remove
    assert (gone.node, gone.moves, gone.unmanaged) == ("a", {"default/on-a": "c"}, ("default/on-a",))


def test_a_minimum_keeps_nodes_and_says_so():
    objects = [*half_used("a", "b", "c", "d"), node("cpu"), pod("agent", metadata=DAEMON, nodeName="cpu")]
    result = plan(objects, limits=[{"name": "gpus", "driver": GPU, "min": 5}])
    assert ([each.node for each in result.remove], result.kept) == (["cpu", "a"], {"gpus": ["b", "c"]})


def test_a_node_stays_if_it_or_a_pod_says_so_or_a_pending_pod_needs_it():
    marked = node("b")
    marked.metadata.annotations["cluster-autoscaler.kubernetes.io/scale-down-disabled"] = "true"
    unsafe = {"annotations": {"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"}}
    objects = [node("a"), marked, node("c"), node("d"), pod("p"), pod("stays", metadata=unsafe, nodeName="c")]
    assert [each.node for each in plan(objects).remove] == ["d"]


def test_a_search_for_spare_nodes_that_is_cut_short_says_so():
    assert codes(plan(half_used("a", "b", "c", "d"), scaleDownMoves=1)) == ["scale_down_incomplete"]


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ({"nodeGroups": like("h100-x")}, r"nodeGroups\[0\].like: there is no node called h100-x, but there is h100-a"),
        ({"limits": [{"deviceClass": "nope", "max": 1}]}, r"limits\[0\].deviceClass: there is no DeviceClass nope"),
    ],
)
def test_a_policy_that_names_what_is_not_there_is_refused(policy, message):
    with pytest.raises(InputError, match=message):
        plan_scale_up(Cluster([node("h100-a")]), ScaleOptions(policy=typed_policy(policy)))


def test_progress_never_goes_back_or_past_its_total():
    seen = []
    options = ScaleOptions(policy=typed_policy({"nodeGroups": like("a")}))
    plan_scale_up(Cluster([*BASICS, *full_node("a"), *wanting(1, 1, 8)]), options, lambda *step: seen.append(step))
    assert seen == sorted(seen)
    assert all(done <= total for done, total in seen)
    assert seen[-1][0] == seen[-1][1] > 0


def test_a_plan_without_time_to_trim_still_reaches_a_pod_that_the_pods_ahead_of_it_would_strand():
    result = plan([*full_node("a"), *wanting(*[1] * 20, 8)], like("a"), simulations=0)
    assert (result.placed, result.add, codes(result)[-1]) == (21, {"a": 21}, "trimming_incomplete")


def test_a_value_that_is_not_confirmed_says_so_and_allows_for_spreading():
    objects = [*full_node("a"), *wanting(*[1] * 20, 8)]
    cause = plan(objects, like("a"), [gpu_limit(80)], simulations=0).pods[-1].cause
    assert (cause.code, cause.details["confirmed"]) == ("limit_reached", False)
    assert cause.message.endswith("A maximum of about 176 may admit it.")
    assert plan(objects, like("a"), [gpu_limit(176)], simulations=0).placed == 21


def test_a_value_allows_for_the_room_that_the_expander_gives_to_another_group():
    objects = [*full_node("a", 8), *full_node("b", 2), *wanting(8, 2, 2)]
    groups = [*like("a"), *like("b", priority=1)]
    cause = plan(objects, groups, [gpu_limit(10)], expander="priority").pods[0].cause
    assert (cause.wanted, cause.details["confirmed"]) == (22, True)
    assert fates(plan(objects, groups, [gpu_limit(22)], expander="priority"))[0] == "a-new-1"


def test_a_plan_may_need_more_nodes_than_were_first_made_ready():
    others = [{"name": f"other-{index}", "like": "a", "max": 0} for index in range(40)]
    assert plan([*full_node("a"), *wanting(*[8] * 12)], [*like("a"), *others]).add == {"a": 12}


def test_offers_for_many_pods_are_judged_alike_on_a_sample():
    objects = [*full_node("large", 8), *full_node("small", 2), *wanting(*[2] * 120, cpu=1)]
    groups = [*like("large", price=5), *like("small", price=1)]
    assert plan(objects, groups, expander="least-nodes", simulations=0).add == {"large": 30}
    assert plan(objects, groups, expander="price", simulations=0).add == {"small": 120}


def test_a_pod_that_only_a_later_pod_could_help_keeps_the_cause_of_its_turn():
    term = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "x"}}}
    beside = {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    pods = [pod("early", templates=["gpus-1"], affinity=beside), pod("late", metadata={"labels": {"app": "x"}})]
    early, late = plan([node("a"), resource_slice("a", [device("x")]), *pods], like("a")).pods
    assert (early.outcome, bool(early.cause), late.node) == ("unschedulable", True, "a")


def test_a_node_is_not_written_off_for_a_shared_device_that_an_earlier_simulation_had_given_away():
    shared = resource_slice("shared", [device("x")], nodeName="", allNodes=True)
    pods = [
        pod("first", {"cpu": 1}),
        pod("second", {"cpu": 1}, templates=["gpus-1"], nodeSelector={"side": "a"}),
        pod("third", {"cpu": 1}, templates=["gpus-1"], nodeSelector={"side": "b"}),
    ]
    cluster = Cluster([*BASICS, node("a", {"side": "a"}, cpu=1), node("b", {"side": "b"}, cpu=0.5), shared, *pods])
    groups = [{"name": "more", "like": "a", "labels": {"side": "b"}}, {"name": "large", "manifests": LARGE_NODE}]
    bench = Workbench(Templates(cluster, typed_policy({"nodeGroups": groups})), Options(), None)
    assert "default/second" in bench.simulate({"large": 1, "more": 1}).placed
    assert bench.simulate({"more": 1}).placed == {"default/first": "a", "default/third": "more-new-1"}


def three_sizes():
    return [*full_node("small", 2, cpu=16), *full_node("middle", 4, cpu=48), *full_node("large", 8, cpu=128)]


def test_least_nodes_does_not_favour_a_group_for_taking_few_of_the_pods():
    result = plan([*three_sizes(), *wanting(8, 4, 2, 2)], like("small", "middle", "large"), expander="least-nodes")
    assert result.add == {"large": 2}


def test_least_waste_does_not_spend_a_limit_on_small_nodes_if_a_large_one_takes_every_pod():
    objects, groups = [*three_sizes(), *wanting(2, 2, 2, 2)], like("small", "middle", "large")
    assert plan(objects, groups).add == {"small": 4}
    capped = plan(objects, groups, [{"resource": "nodes", "max": 4}])
    assert (capped.add, capped.placed) == ({"large": 1}, 4)


def test_a_pod_is_told_the_lowest_maximum_whatever_the_order_of_the_groups():
    cause = plan([*three_sizes(), *wanting(2)], like("large", "small"), [gpu_limit(14)]).pods[0].cause
    assert cause.message == "Needs 1 more node of small, but gpus allows 14 cards. A maximum of 16 would admit it."


def test_by_default_a_gang_goes_to_the_rack_that_has_room_for_part_of_it():
    objects = [*racked("a", "r1"), *racked("b", "r2"), *racked("free", "r2")[:2], *gang("g", [4, 4, 4])]
    assert plan(objects, like("a", "b")).add == {"b": 2}
    assert plan(objects, like("a", "b"), [gpu_limit(12)]).pods[0].cause.wanted == 20


def test_a_pod_beyond_the_most_nodes_of_one_plan_is_told_so():
    pods = [pod(f"p{index}", {"cpu": 64}) for index in range(1001)]
    result = plan(pods, [{"name": "large", "manifests": LARGE_NODE}])
    cause = result.pods[-1].cause
    assert (result.add, cause.code, cause.request) == ({"large": 1000}, "limit_reached", "one plan's nodes of large")


@pytest.mark.parametrize("group", ["a", "1e3", "Y"])
def test_exported_nodes_read_back_as_those_that_were_simulated(group):
    cluster = Cluster([*full_node("a-new-1"), pod("agent", metadata=DAEMON, nodeName="a-new-1")])
    policy = typed_policy({"nodeGroups": [{"name": group, "like": "a-new-1"}]})
    exported = read(nodes_yaml(cluster, policy, {group: 11}).encode(), "nodes.yaml").objects
    assert exported == list(Templates(cluster, policy).objects({group: 11}))


def test_a_long_queue_keeps_no_nodes_that_were_tried_for_a_pod_out_of_reach():
    """Each pod ahead of an 8-GPU pod takes an empty node: the first such pod needs 12 nodes, and the second 43."""
    long_queue = [pod(f"gated-{index}", schedulingGates=[{"name": "g"}]) for index in range(1500)]
    objects = [*full_node("a"), *wanting(*[1] * 11, 8, *[1] * 30, 8, cpu=1), *long_queue]
    result = plan(objects, [*like("a", max=20), {"name": "b", "like": "a", "max": 20}])
    assert result.placed == 42
    assert sum(result.add.values()) <= 13


def test_one_simulation_trims_every_group():
    sides = [item for side in "ab" for item in full_node(side, labels={"side": side})]
    queue = [*[1] * 11, 8, *[1] * 30, 8]
    pods = [
        pod(f"{side}{place}", {"cpu": 1}, templates=[f"gpus-{count}"], nodeSelector={"side": side})
        for side in "ab"
        for place, count in enumerate(queue)
    ]
    assert plan([*sides, *pods], like("a", "b", max=40), simulations=0).add == {"a": 40, "b": 40}
    assert plan([*sides, *pods], like("a", "b", max=40), simulations=1).add == {"a": 12, "b": 12}


def test_a_value_counts_the_planned_nodes_that_a_gang_would_take_from_those_behind_it():
    objects = [*racked("a", "r1"), *gang("first", [4] * 4), *gang("second", [4])]
    result = plan(objects, like("a", max=3))
    assert (result.add, result.pods[0].cause.wanted, result.pods[0].cause.details["confirmed"]) == ({"a": 1}, 4, True)


def test_an_estimate_allows_for_the_groups_that_share_the_limit():
    objects, groups = [*full_node("a", 8), *full_node("b", 2)], [*like("a"), *like("b", priority=1)]
    objects += wanting(8, *[2] * 6)
    cause = plan(objects, groups, [gpu_limit(10)], expander="priority", simulations=0).pods[0].cause
    assert not cause.details["confirmed"]
    assert plan(objects, groups, [gpu_limit(cause.wanted)], expander="priority", simulations=0).pods[0].node


def test_an_estimate_allows_for_small_pods_breaking_up_the_new_nodes():
    objects = [*full_node("a"), *wanting(*[1] * 30, 6, 1, cpu=1)]
    cause = plan(objects, like("a", max=8), simulations=0).pods[30].cause
    assert 11 <= cause.wanted <= 16
    assert plan(objects, like("a", max=cause.wanted), simulations=0).placed == 32


def test_a_limit_on_a_driver_is_told_that_shared_cards_are_not_its_devices():
    [warning] = plan([hami_node("a")], limits=[gpu_limit(4)]).warnings
    assert warning.message.endswith("It counts only DRA devices. For HAMi's or a device plugin's, write type or gpu.")
    [misspelled] = plan(full_node("a"), limits=[gpu_limit(4, driver="gpu.exmaple.com")]).warnings
    assert misspelled.message.endswith("Check its spelling: gpu.exmaple.com.")


@pytest.mark.parametrize(("scoring", "advised"), [("least-allocated", True), ("most-allocated", False)])
def test_a_pod_that_no_number_of_nodes_serves_at_its_turn_is_not_advised_the_scoring_in_use(scoring, advised):
    term = {"topologyKey": RACK, "labelSelector": {"matchLabels": {"app": "x"}}}
    beside = {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
    pods = [pod("early", templates=["gpus-1"], affinity=beside), pod("late", metadata={"labels": {"app": "x"}})]
    cause = plan([*racked("a", "r1"), *pods], like("a"), scoring=scoring).pods[0].cause
    assert (cause.code, "most-allocated" in cause.message) == ("new_nodes_taken", advised)
