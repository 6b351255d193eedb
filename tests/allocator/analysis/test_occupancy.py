import itertools
import random

import pytest

from allocator.analysis.occupancy import NodeSummary, summarise, view_node
from allocator.model.base import from_plain, to_plain
from allocator.model.facts import Pin, PluginDevice
from allocator.model.machine import PciDevice
from tests.builders import device, node, pod, resource_slice, running
from tests.hardware import (
    MIG_PROFILES,
    NVIDIA,
    TAINT,
    cluster_of,
    gpu,
    gpu_slice,
    hami_node,
    hami_pod,
    machine,
    mig_slices,
    sharing,
)

BUS_ID = "resource.kubernetes.io/pciBusID"
ROOT = "resource.kubernetes.io/pcieRoot"


def amounts(*objects):
    """Used, free, stranded, unavailable and whole."""
    [usage] = summarise(cluster_of(*objects)).nodes["a"].types
    return pytest.approx((usage.used, usage.free, usage.stranded, usage.unavailable, usage.whole_free))


def holding(*devices):
    return running("job", "a", *devices, driver=NVIDIA)


def test_a_tainted_card_is_not_free():
    assert amounts(gpu_slice("a", [gpu(0), gpu(1, TAINT), gpu(2)]), *holding("gpu-0")) == (1, 1, 0, 1, 1)


def test_nothing_is_free_on_a_cordoned_node():
    cordoned = node("a", spec={"unschedulable": True})
    assert amounts(cordoned, gpu_slice("a", [gpu(0), gpu(1)]), *holding("gpu-0")) == (1, 0, 0, 1, 0)


def test_an_incomplete_pool_offers_nothing():
    partial = gpu_slice("a", [gpu(0), gpu(1)], pool={"resourceSliceCount": 2})
    assert amounts(partial, *holding("gpu-0")) == (1, 0, 0, 1, 0)
    assert summarise(cluster_of(partial)).nodes["a"].broken_pools == 1


def test_a_slice_that_no_partition_can_reach_is_stranded():
    assert amounts(*mig_slices("a", 2), *holding("gpu-0-mig-1g-6")) == (1 / 8, 1 + 6 / 8, 1 / 8, 0, 1)


def test_a_taint_on_the_whole_card_leaves_its_partitions_free():
    assert amounts(*mig_slices("a", 1, whole=TAINT)) == (0, 1, 0, 0, 1)


def test_free_mig_room_is_the_most_that_partitions_could_still_take():
    placements = {
        f"gpu-0-mig-{profile}-{start}": (units, set(range(start, start + size)))
        for profile, (units, size, starts) in MIG_PROFILES.items()
        for start in starts
    }

    def slots(names):
        taken = [slot for name in names for slot in placements[name][1]]
        return len(taken) if len(taken) == len(set(taken)) and sum(placements[n][0] for n in names) <= 7 else 0

    layouts = [set(names) for n in range(1, 8) for names in itertools.combinations(placements, n) if slots(names)]
    for held in random.Random(1).sample(layouts, 60):
        most = max(slots(layout) for layout in layouts if layout >= held)
        used = slots(held)
        assert amounts(*mig_slices("a", 1), *holding(*held)) == (used / 8, (most - used) / 8, 1 - most / 8, 0, 0)


def test_numbered_counters_larger_than_one_are_amounts_and_not_slots():
    def counters(memory, engines):
        return {"memory": {"value": memory}, "engine0": {"value": engines}, "engine1": {"value": engines}}

    parts = [device(name, {"consumesCounters": [{"counterSet": "c", "counters": counters(2, 4)}]}) for name in "xyz"]
    card = gpu_slice("a", parts, sharedCounters=[{"name": "c", "counters": counters(8, 8)}])
    assert amounts(card, *holding("x")) == (0.25, 0.25, 0.5, 0, 0)


def test_an_overdrawn_card_is_used_once():
    assert amounts(*mig_slices("a", 1), *holding("gpu-0", "gpu-0-mig-3g-4")) == (1, 0, 0, 0, 0)


def test_fixed_partitions_weigh_by_memory():
    sizes = {"big": "60Gi", "small": "20Gi"}
    fixed = [device(name, {"capacity": {"memory": {"value": size}}}, parentUUID="p") for name, size in sizes.items()]
    assert amounts(gpu_slice("a", fixed), *holding("small")) == (0.25, 0.75, 0, 0, 0)


def test_a_shared_device_is_used_by_its_share():
    shared = gpu(0, {"allowMultipleAllocations": True, "capacity": {"memory": {"value": "80Gi"}}})
    assert amounts(gpu_slice("a", [shared]), *sharing("x", "gpu-0", memory="20Gi")) == (0.25, 0.75, 0, 0, 0)


def test_memory_on_a_hami_card_without_cores_left_is_stranded():
    pods = [hami_pod("x", "a", 10000, 100), hami_pod("y", "a", 20000, 10, card=1)]
    assert amounts(hami_node("a", cards=3), *pods) == (0.75, 1.5, 0.75, 0, 1)


def test_a_device_plugins_cards_are_used_by_requests():
    plugin = node("a", **{"nvidia.com/gpu": 4})
    assert amounts(plugin, pod("x", {"nvidia.com/gpu": 3}, nodeName="a")) == (3, 1, 0, 0, 1)


def test_cpu_and_memory_count_bound_pods_only():
    pods = [
        pod("x", {"cpu": "1500m", "memory": "1Gi"}, nodeName="a"),
        pod("done", {"cpu": 8}, nodeName="a", status={"phase": "Succeeded"}),
        pod("pending", {"cpu": 8}),
    ]
    summary = summarise(cluster_of(*pods)).nodes["a"]
    assert (summary.cpu.used, summary.cpu.total, summary.memory.used, summary.pods.used) == (1500, 64000, 2**30, 1)


def test_a_summary_survives_being_stored():
    summary = summarise(cluster_of(*mig_slices("a", 2), *holding("gpu-0-mig-2g-0"))).nodes["a"]
    assert from_plain(to_plain(summary), NodeSummary) == summary


def places(*objects, **facts):
    view = view_node(cluster_of(*objects, **facts), "a")
    return [(item.hardware and item.hardware.name, item.pci and item.pci.name, item.numa) for item in view.attached]


def test_a_device_and_the_pci_device_at_its_address_are_one():
    listed = (PciDevice("gpu", "GPU0", "0000:3b:00.0", numa=1), PciDevice("nic", "eth0", "0000:01:00.0", numa=0))
    published = gpu_slice("a", [gpu(0, **{BUS_ID: "00000000:3B:00.0"})])
    assert places(published, machine=machine(devices=listed)) == [("gpu-0", "GPU0", 1), (None, "eth0", 0)]


def test_gpus_from_nvidia_smi_are_matched_by_index():
    listed = (PciDevice("gpu", "GPU0", numa=1), PciDevice("gpu", "GPU1", numa=0))
    assert places(gpu_slice("a", [gpu(1), gpu(0)]), machine=machine(devices=listed)) == [
        ("gpu-1", "GPU1", 0),
        ("gpu-0", "GPU0", 1),
    ]


def test_cards_that_cannot_be_matched_are_not_shown_twice():
    listed = (PciDevice("gpu", "card0", "0000:3b:00.0", numa=0),)
    assert places(hami_node("a", cards=1), machine=machine(devices=listed)) == [("GPU-0", None, 0)]


def test_a_gpu_is_on_the_numa_node_of_a_nic_under_its_root():
    nic = resource_slice("a", [device("nic", numaNode=1, **{ROOT: "pci0000:40"})], driver="dra.net")
    gpus = gpu_slice("a", [gpu(0, **{ROOT: "pci0000:40"}), gpu(1, **{ROOT: "pci0000:80"})])
    assert places(nic, gpus) == [("nic", None, 1), ("gpu-0", None, 1), ("gpu-1", None, None)]


def test_holders_gather_pins_driver_cpus_and_devices():
    cpus = resource_slice("a", [device(f"cpu{n}", cpuID=n) for n in range(16)], driver="dra.cpu")
    cluster = cluster_of(
        cpus,
        gpu_slice("a", [gpu(0, numaNode=1)]),
        *holding("gpu-0"),
        *running("driven", "a", "cpu4", "cpu5", driver="dra.cpu"),
        pod("bystander", nodeName="a"),
        machine=machine(),
        pins=(Pin((1, 9), "main", "default/job"),),
        plugin_devices=(PluginDevice("acme.io/fpga", "f0", (0,), "default/driven"),),
    )
    assert [
        (h.name, h.cpus, h.devices, h.cpu_numa_nodes, h.is_misaligned) for h in view_node(cluster, "a").holders
    ] == [
        ("default/driven", "4-5", ("acme.io/fpga",), {1}, True),
        ("default/job", "1,9", ("gpu-0",), {0}, True),
        ("default/bystander", "", (), set(), False),
    ]
