import random

import pytest
from msgspec.structs import replace

from allocator.cpu.causes import kubelet_reason
from allocator.cpu.current import current_cpus
from allocator.cpu.demand import pod_demand
from allocator.model.facts import PluginDevice
from allocator.model.machine import PciDevice
from tests import builders
from tests.allocator.cpu.machines import GIB, STATIC_MEMORY, container, facts, guaranteed, machine

GPU = "nvidia.com/gpu"


def admit(node, pod):
    holding, cause = node.admit(pod.key, pod_demand(pod))
    return cause or node.cpusets(holding)


def with_gpus(given, *homes):
    return replace(given, plugin_devices=tuple(PluginDevice(GPU, f"gpu{i}", (numa,)) for i, numa in enumerate(homes)))


@pytest.mark.parametrize(
    "pod",
    [
        guaranteed("fraction", "1500m"),
        builders.pod("burstable", {"cpu": 2, "memory": "1Gi"}),
        guaranteed("burstable-init", 2, initContainers=[{"name": "init"}]),
        guaranteed("pod-level", 2, resources={"limits": {"cpu": 2}}),
    ],
    ids=lambda pod: pod.name,
)
def test_only_whole_cpus_of_guaranteed_pods_are_pinned(pod):
    assert admit(current_cpus(facts("single-numa-node")), pod) == {}


def test_an_init_containers_cpus_are_reused_but_a_sidecars_are_not():
    node = current_cpus(facts("restricted"))
    first = [container("init", 4), container("proxy", 2, restartPolicy="Always")]
    assert admit(node, guaranteed("a", 2, initContainers=first)) == {"init": "2-5", "proxy": "2-3", "main": "4-5"}


def test_the_peak_counts_an_init_container_with_the_sidecars_before_it():
    first = [container("proxy", 2, restartPolicy="Always"), container("init", 5)]
    demand = pod_demand(guaranteed("a", 4, initContainers=first))
    assert demand.peak["cpu"] == 7


def test_pod_scope_aligns_all_containers_together():
    pod = guaranteed("a", 0, containers=[container("one", 4), container("two", 4)])
    assert admit(current_cpus(facts("restricted")), pod) == {"one": "2-5", "two": "8-11"}
    assert admit(current_cpus(facts("restricted", topologyManagerScope="pod")), pod) == {"one": "8-11", "two": "12-15"}


def test_a_fragmented_node_rejects_with_the_free_cpus_and_the_hints():
    node = current_cpus(facts("restricted", reservedSystemCPUs="0-2,8-11"))
    cause = admit(node, guaranteed("a", 6))
    assert (cause.code, cause.outcome, cause.wanted, cause.available) == ("topology_affinity", "rejected", 6, 5)
    assert (cause.free_cpus, cause.hints[0].narrowest) == (((0, 5), (1, 4)), ((0, 1),))
    assert cause.sentence("n1") == (
        "kubelet on n1 rejects it with TopologyAffinityError: container main needs 6 CPUs within one NUMA node under "
        "the restricted policy, but it would take NUMA nodes 0 and 1 (free per NUMA node: 5 on 0, 4 on 1)."
    )


def test_full_pcpus_only_rejects_part_of_a_core_and_cores_that_hold_a_reserved_cpu():
    node = current_cpus(facts("none", "full-pcpus-only", reservedSystemCPUs="0,8"))
    assert "only multiples of 2" in admit(node, guaranteed("odd", 3)).sentence("")
    cause = admit(node, guaranteed("all", 14))
    assert (kubelet_reason(cause), cause.available) == ("SMTAlignmentError", 12)


def test_a_hang_is_a_cause():
    given = facts("none", "full-pcpus-only", "distribute-cpus-across-numa", on=machine(4, 10))
    node = current_cpus(replace(given, kubelet=replace(given.kubelet, reserved_system_cpus="0,20,40,60")))
    assert "would hang" in admit(node, guaranteed("a", 70)).sentence("n1")


def test_an_overwritten_combination_can_fail_although_enough_cpus_are_free():
    reserved = ",".join(str(node * 16 + cpu) for node in range(64) for cpu in range(node % 3))
    given = facts("none", "distribute-cpus-across-numa", on=machine(64, 8, sockets=8), reservedSystemCPUs=reserved)
    cause = admit(current_cpus(given), guaranteed("a", 391))
    assert (kubelet_reason(cause), cause.available) == ("UnexpectedAdmissionError", 961)
    assert "overwrites its best choice" in cause.sentence("")


def test_cpus_follow_a_device_plugins_device():
    node = current_cpus(with_gpus(facts("single-numa-node"), 1))
    assert admit(node, guaranteed("a", 2, more={GPU: 1})) == {"main": "8-9"}


def test_cpus_and_a_device_with_room_on_different_nodes_are_rejected():
    node = current_cpus(with_gpus(facts("single-numa-node"), 0))
    sentence = admit(node, guaranteed("a", 8, more={GPU: 1})).sentence("")
    assert "8 CPUs on NUMA node 1; 1 nvidia.com/gpu on NUMA node 0" in sentence


def test_devices_are_aligned_for_pods_that_are_not_guaranteed():
    node = current_cpus(with_gpus(facts("single-numa-node"), 0, 1))
    pod = builders.pod("a", containers=[{"name": "main", "resources": {"limits": {GPU: 2}}}])
    assert admit(node, pod).code == "topology_affinity"


@pytest.mark.parametrize(("advertised", "cpus"), [(1, "8-9"), (10, "2-3")])
def test_the_machines_gpus_give_hints_only_if_they_are_what_the_plugin_advertises(advertised, cpus):
    given = facts("restricted", on=machine(devices=[PciDevice("gpu", "GPU0", numa=1)]))
    node = current_cpus(given, builders.node("n1", **{GPU: advertised}))
    assert admit(node, guaranteed("a", 2, more={GPU: 1})) == {"main": cpus}


def test_cpus_go_where_the_memory_is():
    node = current_cpus(facts("single-numa-node", **STATIC_MEMORY))
    assert admit(node, guaranteed("a", 2, "16Gi")) == {"main": "8-9"}


def test_restricted_rejects_memory_that_needs_more_nodes_than_the_cpus():
    node = current_cpus(facts("restricted", **STATIC_MEMORY))
    assert "20Gi of memory on NUMA nodes 0 and 1" in admit(node, guaranteed("a", 2, "20Gi")).sentence("")


def test_a_node_that_serves_a_confined_container_joins_no_group_until_it_leaves():
    node = current_cpus(facts("best-effort", **STATIC_MEMORY))
    admit(node, guaranteed("small", 1))
    assert "Static memory policy" in admit(node, guaranteed("wide", 1, "20Gi")).sentence("")
    node.release("default/small")
    assert admit(node, guaranteed("wide", 1, "20Gi")) == {"main": "2"}


def test_huge_pages_are_not_ordinary_memory():
    node = current_cpus(facts("single-numa-node", on=machine(hugepages={"hugepages-1Gi": 4 * GIB}), **STATIC_MEMORY))
    assert admit(node, guaranteed("big", 2, "13Gi")).code == "topology_affinity"
    assert admit(node, guaranteed("a", 2, more={"hugepages-1Gi": "3Gi"})) == {"main": "2-3"}
    assert admit(node, guaranteed("b", 2, more={"hugepages-1Gi": "3Gi"})) == {"main": "8-9"}


def test_a_search_that_runs_out_of_budget_says_so_and_later_containers_start_afresh():
    chance = random.Random(1)
    rows = [[chance.randint(11, 40) for _ in range(48)] for _ in range(48)]
    options = {"max-allowable-numa-nodes": "64", "prefer-closest-numa-nodes": "true"}
    node = current_cpus(facts("restricted", on=machine(48, distances=rows), topologyManagerPolicyOptions=options))
    pod = guaranteed("a", 0, containers=[container("wide", 160), container("small", 2)])
    assert list(admit(node, pod)) == ["wide", "small"]
    assert [notice.code for notice in node.holdings["default/a"].notices] == ["hint_unproven"]


def test_without_distances_the_nodes_of_one_socket_are_taken_to_be_closest():
    closest = {"prefer-closest-numa-nodes": "true"}
    given = facts(
        "restricted", on=machine(4, sockets=2), reservedSystemCPUs="0-7", topologyManagerPolicyOptions=closest
    )
    assert admit(current_cpus(given), guaranteed("a", 16)) == {"main": "16-31"}


def test_the_closest_of_sixty_four_nodes_are_found():
    rows = [[10 if a == b else 12 if a // 8 == b // 8 else 32 for b in range(64)] for a in range(64)]
    options = {"max-allowable-numa-nodes": "64", "prefer-closest-numa-nodes": "true"}
    node = current_cpus(facts("restricted", on=machine(64, distances=rows), topologyManagerPolicyOptions=options))
    assert admit(node, guaranteed("a", 128)) == {"main": "64-191"}
    assert not node.holdings["default/a"].quirks
