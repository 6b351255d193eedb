import json
from itertools import permutations

import pytest

from allocator.readers.nodes.merge import merge_facts
from tests.allocator.readers.machines import (
    BUS,
    KUBELET,
    NVIDIA_SMI,
    POD_RESOURCES,
    RESOURCE_TOPOLOGY,
    SAMPLES,
    SERVER,
    STATE,
    Server,
    machine_of,
    node_file,
)


def merged(*texts):
    return merge_facts(map(node_file, texts))


def test_files_add_up_in_any_order():
    files = [node_file(text) for text in (SERVER.lscpu_p(), SERVER.numactl(), NVIDIA_SMI, KUBELET, STATE)]
    facts = merge_facts(files)
    assert all(merge_facts(order) == facts for order in permutations(files))
    assert facts.contradictions == ()
    assert facts.machine.cpus == files[0].facts.machine.cpus
    assert facts.machine.numa_nodes == files[1].facts.machine.numa_nodes
    assert facts.machine.devices == files[2].facts.machine.devices
    assert (facts.kubelet, facts.pins) == (files[3].facts.kubelet, files[4].facts.pins)


def test_the_kernels_socket_ids_win_over_lscpus():
    server = Server(socket_ids=(3, 1))
    physical = "# CPU,Core,Socket,Node\n" + "".join(f"{c},{k},{s},{n}\n" for c, k, s, n, _ in server.rows)
    for other in (server.hwloc(), server.cadvisor(), physical):
        facts = merged(other, server.lscpu_p())
        assert (facts.machine.cpus, facts.contradictions) == (machine_of(server.hwloc()).cpus, ())


def test_cadvisors_uncores_are_kept_beside_physical_caches():
    blind = SERVER.cadvisor().replace("uncore_caches", "unknown")
    assert all(cpu.uncore == cpu.socket and cpu.l3 is not None for cpu in merged(blind, SERVER.hwloc()).machine.cpus)


def test_nvidia_smi_narrows_down_the_devices_on_the_bus():
    facts = merged(SERVER.hwloc(2, BUS), NVIDIA_SMI)
    assert [(device.address, device.label, device.numa) for device in facts.machine.devices] == [
        ("0000:81:00.0", "GPU0", 2),
        ("0000:83:00.0", "GPU1", 3),
        ("0000:84:00.0", "NIC0", 3),
    ]
    assert (len(facts.machine.links), facts.contradictions) == (3, ())


def test_an_old_drivers_gpu_is_placed_by_its_cpus():
    old = "\tGPU0\tCPU Affinity\nGPU0\t X \t4-7,20-23\n"
    assert merged(old, SERVER.lscpu_p()).machine.devices[0].numa == 1


def test_pod_resources_name_the_pods_of_the_state_file():
    pins = merged(POD_RESOURCES, STATE).pins
    assert [(pin.container, pin.pod, pin.pod_uid) for pin in pins] == [
        ("app", "edge/router", "uid-1"),
        ("setup", "edge/router", "uid-1"),
    ]


def test_allocatable_resources_add_the_free_devices():
    allocatable = json.dumps({"devices": [{"resource_name": "example.com/vf", "device_ids": ["a", "b"]}]})
    devices = merged(POD_RESOURCES, allocatable).plugin_devices
    assert [(device.id, device.pod) for device in devices] == [("a", "edge/router"), ("b", "")]


@pytest.mark.parametrize(
    ("first", "second", "sentence"),
    [
        (SERVER.hwloc(), Server(cores_per_cache=1).lscpu_p(), "hwloc and lscpu disagree on whether CPUs 16-31 are"),
        (SERVER.lscpu_p(), Server((0, 1), 1, 4).numactl(), "lscpu and numactl disagree on the NUMA node of CPUs 4-15"),
        (SERVER.hwloc(), Server((0, 1), 2, 1, 4).lscpu_p(), "form an L3 cache; hwloc is used"),
        (SERVER.hwloc(), SERVER.numactl().replace("10  22", "10  99"), "the distances from NUMA node 1"),
        (SERVER.hwloc(2, BUS.replace("10de", "1002", 1)), NVIDIA_SMI, "hwloc has 1 NVIDIA GPUs and nvidia-smi 2"),
        (SERVER.lscpu_p(), NVIDIA_SMI.replace("27\t2", "27\t0"), "nvidia-smi puts GPU0 on NUMA node 0"),
        (SERVER.lscpu_p(), STATE.replace("20-31", "20-35"), "uses CPUs 32-35"),
        (SERVER.lscpu_p(), RESOURCE_TOPOLOGY.replace('"8"', "9"), "counts 9 CPUs on NUMA node 0"),
        (STATE, POD_RESOURCES.replace('"19"', '"20"'), "PodResources pins edge/router/app to CPUs 2-3,18,20"),
        (KUBELET, SAMPLES["configz"], "disagree on reservedSystemCPUs; configz is used"),
        (KUBELET, RESOURCE_TOPOLOGY, "disagree on topologyManagerPolicy; KubeletConfiguration is used"),
        (KUBELET, STATE.replace("static", "none"), "cpu_manager_state was written under none"),
    ],
    ids=lambda value: value[-30:],
)
def test_contradictions_are_reported(first, second, sentence):
    assert sentence in " ".join(merged(first, second).contradictions)
