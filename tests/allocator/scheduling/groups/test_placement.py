from dataclasses import replace

import pytest

from allocator.analysis.capacity import CapacityOptions, capacity
from allocator.analysis.fixes import simulate
from allocator.analysis.what_if import apply_fix
from allocator.model.cluster import Cluster
from allocator.scheduling import Scheduler
from allocator.scheduling.groups import GroupScheduler, pending_groups
from allocator.scheduling.groups.contest import Trials
from tests.allocator.cpu.machines import facts, guaranteed
from tests.allocator.scheduling.groups.racks import (
    BLOCK,
    RACK,
    composite,
    fates,
    gang,
    gpu_node,
    member,
    pod_group,
    racks,
    run,
)
from tests.allocator.sharing import hami
from tests.answers import codes
from tests.builders import device, device_class, node, pod, request, resource_slice, running, template

GATED = {"schedulingGates": [{"name": "wait"}]}
FABRIC = [
    device_class("fabric"),
    template("link", request(deviceClassName="fabric")),
    resource_slice("", [device("link-0"), device("link-1")], name="fabric", driver="fabric", allNodes=True),
]


def test_a_basic_group_arriving_one_by_one_is_stranded_while_the_same_pods_as_a_gang_all_run():
    site = racks(a=[4, 4, 4], b=[4])
    stranded = run(*site, *gang("g", [4, 4, 4], 0), arrival="one-by-one")
    assert fates(stranded) == ["b0", "no_domain_fits", "no_domain_fits"]
    assert "arrival_order" in codes(stranded.pods[1])
    assert [fix.kind for fix in stranded.pods[1].fixes] == ["gang", "gates"]
    assert fates(run(*site, *gang("g", [4, 4, 4]), arrival="one-by-one")) == ["a0", "a1", "a2"]


def test_gates_held_until_the_group_is_complete_undo_the_harm_of_arriving_one_by_one():
    report = run(
        *racks(a=[4, 4], b=[4]), *gang("g", [4, 4], 0), arrival="one-by-one", scheduling_gates="until-complete"
    )
    assert fates(report) == ["a0", "a1"]


def test_members_beyond_the_minimum_depend_on_arrival_too():
    (group,) = run(*racks(a=[4, 4, 4], b=[4, 4]), *gang("g", [4, 4, 4], 2)).groups
    assert [(each.placed, each.stranded) for each in group.arrivals] == [(3, ()), (2, ("default/g-2",))]


def test_no_warning_is_given_when_arrival_makes_no_difference():
    (group,) = run(*racks(a=[4, 4]), *gang("g", [4, 4], 0)).groups
    assert (group.arrivals, group.warnings) == ((), [])


def test_a_nearly_full_rack_that_takes_fewer_members_can_win():
    objects = [*racks(a=[4, 4, 4]), *gpu_node("b0", "b", 8, cpu=16, memory="400Mi"), *gang("g", [4, 4, 4], 2)]
    assert fates(run(*objects)) == ["b0", "b0", "no_domain_fits"]


def test_a_tie_between_racks_is_reported():
    (group,) = run(*racks(a=[4], b=[4]), *gang("g", [2, 2])).groups
    assert (group.domain, codes(group)) == ("a", ["domain_tie"])


def test_running_members_pin_the_rack_and_count_towards_the_minimum():
    objects = [*racks(a=[4, 4], b=[4]), pod_group("g", 2), member("g", 0, nodeName="a1"), member("g", 1, 4)]
    assert fates(run(*objects)) == ["a0"]


@pytest.mark.parametrize("nodes", [("a0", "b0"), ("bare",)])
def test_running_members_outside_one_rack_are_an_error(nodes):
    placed = [member("g", node, nodeName=node) for node in nodes]
    (result,) = run(*racks(a=[4], b=[4]), *gpu_node("bare", ""), *gang("g", [1]), *placed).pods
    assert (result.outcome, result.cause.code) == ("error", "invalid_pod_group")


def test_a_gang_waits_for_its_members_and_its_pod_group():
    site = racks(a=[4, 4])
    assert fates(run(*site, *gang("g", [1, 1], 3))) == ["gang_incomplete"] * 2
    assert fates(run(*site, *gang("g", [1], 2), member("g", 1, **GATED))) == ["gang_incomplete", "scheduling_gated"]
    assert [each.outcome for each in run(*site, member("g", 0)).pods] == ["waiting"]


def test_members_must_name_one_scheduler():
    assert fates(run(*racks(a=[4]), *gang("g", [1], 2), member("g", 1, schedulerName="x"))) == ["invalid_pod_group"] * 2


def test_a_refused_gang_leaves_its_room_to_later_pods():
    assert fates(run(*racks(a=[4]), *gang("g", [4, 4]), pod("late", templates=["gpus-4"])))[-1] == "a0"


def test_a_refused_gang_is_not_in_its_own_way():
    assert run(*racks(a=[4]), *gang("g", [4, 4])).pods[1].cause.holders == ()


def test_a_group_takes_the_turn_of_its_first_member():
    objects = [pod_group("g", 2), member("g", 0, 4), pod("between", templates=["gpus-4"]), member("g", 1, 4)]
    assert fates(run(*racks(a=[4, 4]), *objects)) == ["a0", "a1", "not_enough_free_devices"]


def test_a_selector_that_fails_is_an_error_and_no_lack_of_room():
    broken = template("broken", request(selector="device.attributes['gpu.example.com'].nothing == 1"))
    members = [member("g", at, templates=["broken"]) for at in range(2)]
    assert {each.outcome for each in run(*racks(a=[4]), broken, pod_group("g", 2), *members).pods} == {"error"}


def test_a_refusal_lists_every_rack_and_the_smallest_fix_for_the_closest():
    busy = [*running("x", "b0", "gpu-0"), *running("y", "b0", "gpu-1"), *running("z", "b1", "gpu-0")]
    objects = [*racks(a=[2, 2], b=[4, 4, 4]), *gpu_node("c0", "c", cpu=4), *busy, *gang("g", [4, 4])]
    report = run(*objects)
    (group,), cause = report.groups, report.pods[0].cause
    assert sorted((each.name, each.fits, each.short) for each in group.domains) == [
        ("a", 0, "GPUs"),
        ("b", 1, "GPUs"),
        ("c", 0, "cpu"),
    ]
    assert (cause.wanted, cause.available, cause.details["closest"]) == (2, 1, "rack b")
    assert [(fix.kind, fix.release) for fix in group.fixes] == [("release", ("default/z",)), ("gang", ())]
    assert group.fixes[0].fewest
    assert simulate(apply_fix(Cluster(objects), "default/g-0", group.fixes[0])).all_placed


def test_a_wider_level_is_offered_when_no_rack_is_large_enough():
    fixes = run(*racks(a=[4], b=[4]), *gang("g", [4, 4])).groups[0].fixes
    assert fixes[-1].message == f"Ask for one block ({BLOCK}) instead of one rack: block-1 takes it."


def test_the_prediction_stands_when_another_assignment_would_fit():
    objects = [*racks(a=[4, 4]), *gang("g", [2, 2, 4])]
    report = run(*objects)
    assert fates(report) == ["no_domain_fits"] * 3
    assert report.groups[0].assignment.nodes == {"default/g-2": "a0", "default/g-0": "a1", "default/g-1": "a1"}
    assert "better_assignment" in codes(report.pods[0])
    assert run(*objects, assignment_steps=2).groups[0].assignment.outcome == "out_of_budget"


def test_the_search_reaches_into_composite_groups():
    parts = [*gang("small", [2], parent="c"), *gang("large", [4], parent="c")]
    report = run(*racks(a=[4], b=[2]), composite("c", 2), *parts)
    assert fates(report) == ["no_domain_fits"] * 2
    assert report.groups[0].assignment.nodes == {"default/small-0": "b0", "default/large-0": "a0"}


def test_a_composite_needs_only_its_minimum_of_groups_all_in_one_block():
    parts = [item for name in "pqr" for item in gang(name, [4, 4], parent="c")]
    report = run(*racks(a=[4, 4]), *racks("block-2", b=[4, 4], c=[4, 4]), composite("c", 2), *parts)
    assert fates(report) == ["b0", "b1", "c0", "c1", "no_domain_fits", "no_domain_fits"]


def test_composites_that_loop_or_lack_a_parent_place_nothing():
    objects = [*racks(a=[4]), *gang("g", [1], parent="c")]
    assert fates(run(*objects)) == ["pod_group_missing"]
    assert fates(run(*objects, composite("c", parent="c"))) == ["invalid_pod_group"]


def test_a_group_claim_is_allocated_once_and_serves_more_than_256_pods():
    entry = [{"name": "link", "resourceClaimTemplateName": "link"}]
    members = [member("g", at, requests={"cpu": "1m"}, templates=["link"]) for at in range(300)]
    site = [*racks(a=[0, 0, 0]), *FABRIC, *members]
    assert run(*site, pod_group("g", 300, resourceClaims=entry)).all_placed
    assert run(*site, pod_group("g", 300)).groups[0].domains[0].fits == 2


def test_like_racks_are_simulated_once():
    cluster = Cluster([*racks(a=[4, 2], b=[2, 4], c=[4, 2], d=[4, 4]), *gang("g", [2] * 4)])
    (group,) = pending_groups(cluster)
    placer, simulated = GroupScheduler(Scheduler(cluster)).placer(group), []
    cycle = placer.cycle(group)
    trials = Trials(cycle, lambda cycle, domain: simulated.append(domain.name) or placer.simulate(cycle, domain))
    assert [len(trials.pods(domain)) for domain in cycle.domains(group.levels[0])] == [3, 3, 3, 4]
    assert simulated == ["a", "d"]


def test_a_large_cluster_gives_bounds_for_far_racks_and_still_finds_the_one_that_fits():
    site = racks(**{f"r{at:03}-": [4, 2] for at in range(80)})
    assert fates(run(*site, *racks(z=[4, 4]), *gang("g", [4, 4]))) == ["z0", "z1"]
    domains = run(*site, *gang("g", [4, 4])).groups[0].domains
    assert (len(domains), {each.fits for each in domains}, domains[0].exact, domains[-1].exact) == (
        80,
        {1},
        True,
        False,
    )


def test_a_gang_larger_than_the_sample_of_nodes_still_fits():
    apart = {
        "requiredDuringSchedulingIgnoredDuringExecution": [{"topologyKey": "example.com/rack", "labelSelector": {}}]
    }
    members = [member("g", at, 1, affinity={"podAntiAffinity": apart}) for at in range(2)]
    assert fates(run(*racks(a=[1] * 110, z=[1]), pod_group("g", 2, BLOCK), *members)) == ["a0", "z0"]


def test_placing_follows_nodes_that_are_switched_on_and_pods_that_leave():
    cluster = Cluster([*racks(a=[4, 4]), *running("old", "a0", "gpu-0"), *gang("g", [4, 4])])
    scheduler, (group,) = Scheduler(cluster, inactive=["a1"]), pending_groups(cluster)
    groups = GroupScheduler(scheduler)
    assert groups.place(replace(group, min_pods=1)) == {}
    scheduler.switch("a1", True)
    assert groups.place(group) == {}
    scheduler.release("default/old")
    assert groups.place(group) == {"default/g-0": "a0", "default/g-1": "a1"}


def test_an_extended_resource_counts_whether_a_class_or_a_plugin_serves_it():
    served = [device_class(extendedResourceName="example.com/gpu"), *gpu_node("a1", "a", 0, **{"example.com/gpu": 2})]
    members = [member("g", at, requests={"example.com/gpu": 2}) for at in range(2)]
    assert fates(run(*racks(a=[2], b=[2]), *served, pod_group("g", 2), *members)) == ["a0", "a1"]


def test_shared_cards_count():
    nodes = [
        hami.node(name, {hami.REGISTER: hami.cards(name, cards)}, {RACK: name}) for name, cards in (("a", 1), ("b", 2))
    ]
    members = [hami.pod(f"g-{at}", hami.gpu(memory=30_000), schedulingGroup={"podGroupName": "g"}) for at in range(3)]
    report = run(*nodes, pod_group("g", 2), *members[:2])
    assert sorted(card for each in report.pods for card in hami.taken(each)) == ["b-0", "b-1"]
    refused = run(*nodes, pod_group("g", 3), *members).groups[0]
    assert [(each.name, each.fits) for each in refused.domains] == [("b", 2), ("a", 1)]


def test_pinned_cpus_count():
    """Each NUMA node has 8 CPUs, and two of the first are reserved."""
    nodes = [node(name, {RACK: name}, cpu=14) for name in "ab"]
    members = [guaranteed(f"g-{at}", 7, schedulingGroup={"podGroupName": "g"}) for at in range(2)]
    kubelets = {"a": facts("single-numa-node"), "b": facts()}
    report = simulate(Cluster([*nodes, pod_group("g", 2), *members], kubelets))
    assert [(each.node, bool(each.cpus)) for each in report.pods] == [("b", True)] * 2
    refused = simulate(Cluster([nodes[0], pod_group("g", 2), *members], {"a": kubelets["a"]})).pods[0].cause
    assert (refused.code, refused.available, refused.others[0].code) == ("no_domain_fits", 1, "topology_affinity")


def test_the_copies_that_capacity_counts_share_their_groups_claim():
    group = pod_group("g", 2, resourceClaims=[{"name": "link", "resourceClaimTemplateName": "link"}])
    cluster = Cluster([*racks(a=[0]), *FABRIC, group, member("g", 0, templates=["link"])])
    assert capacity(cluster, CapacityOptions(pod="default/g-0")).gang.size == 8


def test_capacity_tells_the_largest_gang_in_one_rack():
    objects = [*racks(a=[4], b=[4, 4, 2], c=[4, 4]), *FABRIC, pod("p", templates=["gpus-2"])]
    largest = capacity(Cluster(objects), CapacityOptions(pod="default/p")).gang
    assert (largest.size, largest.domains) == (5, ("b",))
    assert [run(*objects[:-1], *gang("g", [2] * size)).all_placed for size in (5, 6)] == [True, False]
    linked = capacity(Cluster([*objects, pod("q", templates=["link"])]), CapacityOptions(pod="default/q")).gang
    assert (linked.size, linked.domains) == (2, ("a", "b", "c"))
