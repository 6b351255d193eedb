import random

import pytest
from msgspec.structs import replace

from allocator.cpu import CpuResource, check_facts, current_pinning
from allocator.model.base import from_json, from_plain, to_json
from allocator.model.causes import Cause
from allocator.model.claims import Allocation
from allocator.model.cluster import Cluster
from allocator.model.errors import InputError
from allocator.model.facts import MemoryBlock, NodeFacts, Pin, PluginDevice, Zone
from allocator.model.kubelet import KubeletSettings
from allocator.model.machine import Machine, NumaNode, PciDevice
from allocator.model.policy_names import TOPOLOGY_POLICIES
from allocator.model.report import PodResult
from tests import builders
from tests.allocator.cpu.machines import GIB, STATIC_MEMORY, facts, guaranteed, machine, running, settings
from tests.answers import codes

NIC = "example.com/nic"


def cluster(given, *objects):
    return Cluster([builders.node("n1", cpu=16), builders.node("plain"), *objects], {"n1": given})


def place(resource, pod, node="n1", claims=None):
    grant = resource.fit(resource.need(pod), node)
    if isinstance(grant, Cause):
        return grant
    result = PodResult(pod.key, "placed", node, claims or {})
    resource.reserve(pod, node, grant)
    resource.record(pod, node, grant, result)
    return result


def holders(pinning):
    return {(pinned.pod, pinned.container): pinned.cpus for pinned in pinning.containers}


def zones(*available):
    counts = [{"cpu": {"capacity": 8, "allocatable": 8, "available": free}} for free in available]
    counts[0]["cpu"]["allocatable"] = 6
    return tuple(from_plain({"numa": numa, "resources": each}, Zone) for numa, each in enumerate(counts))


def test_nothing_is_needed_or_pinned_where_kubelet_is_unknown():
    assert CpuResource(cluster(NodeFacts(machine=machine()))).need(guaranteed("a", 2)) is None
    result = place(CpuResource(cluster(facts())), guaranteed("a", 2), "plain")
    assert (result.cpus, result.warnings) == ({}, [])
    assert current_pinning(cluster(facts()), "plain") is None


def test_running_pods_are_replayed_in_start_order_and_marked_as_inferred():
    given = cluster(facts(), running("late", 2, minute=5), running("early", 4, minute=1))
    pinning = current_pinning(given, "n1")
    assert holders(pinning) == {("default/early", "main"): "2-5", ("default/late", "main"): "6-7"}
    assert (pinning.reserved, pinning.free, pinning.inferred) == ("0-1", "8-15", True)
    assert codes(place(CpuResource(given), guaranteed("new", 2))) == ["pinning_inferred"]


def test_a_running_pod_that_a_replay_would_reject_still_holds_cpus():
    pods = [running("a", 4, minute=1), running("b", 4, minute=2), running("c", 6, minute=3)]
    assert current_pinning(cluster(facts("single-numa-node"), *pods), "n1").free == ""


def test_recorded_pins_find_their_pods_by_name_uid_or_container_id():
    pins = (
        Pin((2,), "main", pod="default/named"),
        Pin((3,), "main", pod_uid="u1"),
        Pin((4,), container_id="abc"),
        Pin((5,), "main", pod_uid="gone"),
        Pin((6,), "main", pod_uid="u2"),
    )
    pods = [
        running("named", 1),
        running("by-uid", 1, metadata={"uid": "u1"}),
        running("by-id", 1, status={"containerStatuses": [{"name": "main", "containerID": "containerd://abc"}]}),
        running("done", 1, metadata={"uid": "u2"}, status={"phase": "Succeeded"}),
    ]
    pinning = current_pinning(cluster(replace(facts(), pins=pins), *pods), "n1")
    assert [pinned.pod for pinned in pinning.containers] == ["default/named", "default/by-uid", "default/by-id", "gone"]
    assert (pinning.free, pinning.inferred) == ("6-15", False)


def test_a_state_file_that_misses_a_running_pod_is_called_out_of_date():
    resource = CpuResource(cluster(replace(facts(), pins=()), running("a", 2)))
    assert codes(place(resource, guaranteed("new", 2))) == ["pinning_out_of_date"]


def test_a_state_file_alone_shows_that_the_policy_is_static():
    given = NodeFacts(machine=machine(), cpu_policy="static", pins=(Pin((0, 1), "main", pod="default/a"),))
    result = place(CpuResource(cluster(given)), guaranteed("new", 2))
    assert (result.cpus, codes(result)) == ({"main": "4-5"}, ["kubelet_settings_assumed"])


def test_recorded_devices_and_memory_are_held():
    given = replace(
        facts("single-numa-node", **STATIC_MEMORY),
        plugin_devices=(PluginDevice(NIC, "a", (0,), "default/old"), PluginDevice(NIC, "b", (1,))),
        memory_blocks=(MemoryBlock("default/old", "main", "memory", 15 * GIB, (1,)),),
    )
    resource, pod = CpuResource(cluster(given)), guaranteed("new", 2, "2Gi", {NIC: 1})
    assert place(resource, pod).code == "topology_affinity"
    assert resource.holders(resource.need(pod), "n1") == ["default/old"]


def test_zones_alone_predict_the_verdict_but_no_cpu_ids():
    given = NodeFacts(kubelet=KubeletSettings(topology_manager_policy="restricted"), zones=zones(3, 4))
    resource = CpuResource(cluster(given))
    assert place(resource, guaranteed("wide", 5)).free_cpus == ((0, 3), (1, 4))
    result = place(resource, guaranteed("narrow", 4))
    assert (result.cpus, codes(result)) == ({}, ["kubelet_settings_assumed", "cores_unknown"])


def test_zones_of_a_running_node_are_not_refused_for_the_options_that_they_cannot_show():
    given = NodeFacts(machine(12), KubeletSettings(topology_manager_policy="restricted"), zones=zones(*[4] * 12))
    assert check_facts(given) == ()
    assert place(CpuResource(cluster(given)), guaranteed("a", 5)).code == "topology_affinity"
    with pytest.raises(InputError, match="12 NUMA nodes"):
        check_facts(replace(given, kubelet=settings("restricted")))


def test_zones_say_where_replayed_pods_are():
    pinning = current_pinning(cluster(replace(facts("restricted"), zones=zones(6, 2)), running("a", 4)), "n1")
    assert holders(pinning) == {("default/a", "main"): "8-11", ("unidentified pods", ""): "12-13"}
    assert pinning.free == "2-7,14-15"


def test_any_mix_of_files_gives_a_verdict_even_if_they_disagree():
    chance, outcomes = random.Random(1), set()
    only_nodes = Machine(numa_nodes=(NumaNode(0, 8 * GIB, cpus=(0, 1, 2, 3)), NumaNode(8, cpus=(4, 5))))
    counts = {
        name: {"capacity": size, "allocatable": size, "available": 1}
        for name, size in {NIC: 2, "memory": "4Gi"}.items()
    }
    for _ in range(400):
        policy = chance.choice(TOPOLOGY_POLICIES)
        configured = [
            settings(policy),
            settings(policy, "align-by-socket", topologyManagerScope="pod", **STATIC_MEMORY),
        ]
        given = NodeFacts(
            machine=chance.choice([None, Machine(), machine(), machine(1), only_nodes]),
            kubelet=chance.choice([None, KubeletSettings(topology_manager_policy=policy), *configured]),
            pins=chance.choice([None, (), (Pin((3, 99), "main", pod="default/old"),)]),
            cpu_policy=chance.choice(["none", "static"]),
            plugin_devices=chance.choice(
                [(), (PluginDevice(NIC, "a", (5,), "default/old"), PluginDevice(NIC, "b", (1,)))]
            ),
            memory_blocks=chance.choice([(), (MemoryBlock("default/old", "main", "memory", GIB, (0, 7)),)]),
            zones=chance.choice([(), zones(2, 9, 1), (from_plain({"numa": 3, "resources": counts}, Zone),)]),
        )
        old = running("old", 2, more={NIC: 1})
        resource = CpuResource(cluster(given, old))
        for number in range(3):
            result = place(resource, guaranteed(f"p{number}", chance.randint(1, 9), more={NIC: number}))
            if isinstance(result, Cause):
                assert result.sentence("n1").startswith("kubelet on n1 ")
            else:
                assert from_json(to_json(result), PodResult) == result
            outcomes.add(result.outcome)
        resource.release(old, "n1")
        assert resource.held(old, "n1") is None
    assert outcomes == {"placed", "rejected"}


def test_reserving_what_was_held_undoes_a_release():
    pod = running("a", 4, "2Gi")
    resource = CpuResource(cluster(facts("restricted", **STATIC_MEMORY), pod))
    before, held = resource.node("n1").state, resource.held(pod, "n1")
    resource.release(pod, "n1")
    assert resource.node("n1").state == resource.node("n1").kubelet.empty
    resource.reserve(pod, "n1", held)
    assert resource.node("n1").state == before


@pytest.mark.parametrize(
    ("given", "code"),
    [
        (facts("none", "no-such-option"), "kubelet_refuses_settings"),
        (NodeFacts(kubelet=settings("restricted")), "topology_unknown"),
    ],
)
def test_a_node_that_cannot_be_predicted_takes_the_pod_with_a_warning(given, code):
    result = place(CpuResource(cluster(given, running("old", 2))), guaranteed("a", 2))
    assert (result.cpus, codes(result)) == ({}, [code])


@pytest.mark.parametrize(
    ("attributes", "warned"),
    [
        ({"resource.kubernetes.io/numaNode": 1}, True),
        ({"numa": 0}, False),
        ({"resource.kubernetes.io/pciBusID": "00000000:8A:00.0"}, True),
        ({"dra.net/numaNode": -1, "resource.kubernetes.io/pcieRoot": "pci0000:80"}, True),
        ({"resource.kubernetes.io/pciBusID": "0001:8a:00.0"}, False),
    ],
)
def test_it_warns_when_a_dra_device_is_on_another_numa_node(attributes, warned):
    card = PciDevice("gpu", "GPU0", "0000:8a:00.0", "pci0000:80", numa=1)
    published = builders.resource_slice("n1", [builders.device("gpu-0", **attributes)])
    results = [{"request": "gpu", "driver": builders.GPU, "pool": "n1", "device": "gpu-0"}]
    claims = {"gpu": from_plain({"devices": {"results": results}}, Allocation)}
    result = place(CpuResource(cluster(facts(on=machine(devices=[card])), published)), guaranteed("a", 2), "n1", claims)
    assert codes(result) == ["numa_misaligned"] * warned
    assert all("NUMA node 0, away from its devices: gpu-0 on NUMA node 1" in each.message for each in result.warnings)
