import json

import pytest

from allocator.model.base import from_json, to_json
from allocator.model.facts import MemoryBlock, NodeFile, Pin, PluginDevice
from allocator.model.machine import Cpu, Link
from allocator.readers import read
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
    mask,
    node_file,
)
from tests.allocator.readers.manifests import refusal

SERVERS = [SERVER, Server(caches_per_node=1), Server((0,), 1, 12, 8)]


@pytest.mark.parametrize("server", SERVERS)
def test_every_layout_format_gives_kubelets_ids(server):
    texts = [server.lscpu_p(), server.lscpu_e(), server.lscpu_json(), server.cadvisor(), *map(server.hwloc, (1, 2, 3))]
    expected = tuple(
        Cpu(cpu, core, socket, node, socket if server.caches_per_node == 1 else l3, l3)
        for cpu, core, socket, node, l3 in server.rows
    )
    assert [machine_of(text).cpus for text in texts] == [expected] * len(texts)


def test_socket_wide_caches_stay_apart_whatever_ids_the_file_gives_them():
    rows = "0,0,0,0,0\n1,1,2,1,1\n2,2,1,0,2\n"  # Only the second is node-sized, so only it must take its socket's id.
    assert [cpu.uncore for cpu in machine_of(f"# CPU,Core,Socket,Node,L3\n{rows}").cpus] == [0, 2, 1]


@pytest.mark.parametrize("name", ["hwloc-1", "hwloc-2", "cadvisor", "numactl"])
def test_numa_nodes_have_cpus_memory_and_distances(name):
    node = machine_of(SAMPLES[name]).numa_nodes[1]
    assert (node.cpus, node.memory_bytes) == ((4, 5, 6, 7, 20, 21, 22, 23), 2**32)
    assert node.distances == {0: 20, 1: 10, 2: 22, 3: 23}
    assert node.hugepages == ({} if name == "numactl" else {"hugepages-2Mi": 2**24})


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("prompt", ["", "josé@node-1:~$ ", "[root@node-1 ~]# ", "# ", "PS C:\\Users\\ops> "])
def test_a_pasted_or_windows_file_reads_like_a_clean_one(name, encoding, prompt):
    text = f"{prompt}cat cpu-core.txt\n{SAMPLES[name]}{prompt}" if prompt else SAMPLES[name]
    assert read(text.replace("\n", "\r\n").encode(encoding), "file").node_files == [node_file(SAMPLES[name])]


@pytest.mark.parametrize("name", SAMPLES)
def test_facts_survive_storage_and_hold_no_serial_number(name):
    file = node_file(SAMPLES[name])
    assert from_json(to_json(file), NodeFile) == file
    assert b"SERIAL" not in to_json(file)


def test_the_outputs_of_several_commands_may_share_a_file():
    texts = [SERVER.lscpu_e(), SERVER.numactl(), NVIDIA_SMI]
    assert read("$ next\n".join(texts).encode(), "file").node_files == [node_file(text) for text in texts]


def test_hwloc_gives_gpus_and_nics_with_their_places():
    machine = machine_of(SERVER.hwloc(2, BUS))
    assert [(d.kind, d.name, d.address, d.model) for d in machine.devices] == [
        ("gpu", "GPU0", "0000:81:00.0", "H100"),
        ("gpu", "GPU1", "0000:83:00.0", ""),
        ("nic", "mlx5_0", "0000:84:00.0", ""),
    ]
    assert {(d.pcie_root, d.local_nodes, d.numa) for d in machine.devices} == {("pci0000:80", (2, 3), None)}
    assert [device.address for device in machine.displays] == ["0000:85:00.0"]
    assert machine_of(Server(nodes_per_socket=1).hwloc(2, BUS)).devices[0].numa == 1


def test_a_cpu_less_node_does_not_keep_the_cpus_that_hwloc_lends_it():
    lent = f'<object type="NUMANode" os_index="9" cpuset="{mask(SERVER.groups(2)[1])}"/>'
    machine = machine_of(SERVER.hwloc(2, lent))
    assert machine.cpus == machine_of(SERVER.hwloc()).cpus
    assert (machine.numa_nodes[-1].id, machine.numa_nodes[-1].cpus) == (9, ())


def test_a_core_is_named_after_its_lowest_online_cpu():
    machine = machine_of(SERVER.hwloc(1).replace('type="Machine"', 'type="Machine" online_cpuset="0xfffffffe"'))
    assert machine.offline_cpus == (0,)
    assert next(cpu.core for cpu in machine.cpus if cpu.id == 16) == 16


@pytest.mark.parametrize(
    ("name", "values", "kinds"),
    [
        ("CoreType", ("IntelCore", "IntelAtom"), ("performance", "efficiency")),
        ("LinuxCapacity", ("500", "1024"), ("efficiency", "performance")),
        ("LinuxCapacity", ("1000", "1024"), ("", "")),
    ],
)
def test_hybrid_cores_are_told_apart(name, values, kinds):
    after = "".join(
        f'<cpukind cpuset="{mask(cpus)}"><info name="{name}" value="{value}"/></cpukind>'
        for cpus, value in zip(SERVER.groups(2).values(), values, strict=True)
    )
    cpus = machine_of(SERVER.hwloc(3, after=after)).cpus
    assert (cpus[0].kind, cpus[-1].kind) == kinds


@pytest.mark.parametrize(
    "text",
    [
        "# Node,Socket,Core,CPU,L1d:L3,Online\n,,,0,0,N\n,0,0,1,1:0,J\n1,1,0,2,2:1,J\n",
        "node;socket;core;cpu;l3\n;;;0;\n\n;0;0;1;0\n1;1;0;2;1\n",
        "CPU NODE SOCKET CORE L1d:L3 ONLINE\n0 - - - 0 nein\n1 - 0 0 1:0 ja\n2 1 1 0 2:1 ja\n",
        '{"cpus": [{"cpu": 0, "node": -, "socket": -, "core": -}, {"cpu": 1, "node": null, "socket": 0, "core": 0,'
        ' "l3": 0}, {"cpu": "2", "node": "1", "socket": "1", "core": "0", "l3": "1"}]}',
    ],
)
def test_lscpu_has_offline_cpus_cpus_without_a_node_and_core_ids_that_repeat(text):
    machine = machine_of(text)
    assert machine.offline_cpus == (0,)
    assert [(cpu.id, cpu.core, cpu.socket, cpu.l3) for cpu in machine.cpus] == [(1, 1, 0, 0), (2, 2, 1, 1)]
    assert [(node.id, node.cpus, node.assumed) for node in machine.numa_nodes] == [(0, (1,), True), (1, (2,), False)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Architecture:   x86_64\nCPU(s):         8\n", "run `lscpu -p`"),
        ("架构\uff1a   aarch64\nCPU:   8\n", "run `lscpu -p`"),
        ('{"lscpu": [{"field": "CPU(s):", "data": "8"}]}', "run `lscpu -p`"),
        ("# CPU,Node\n0,0\n", "run `lscpu -p`"),
        ("# CPU,Core,Socket\n0,0,0\n...\n7,3,0\n", "line 3: rows were left out"),
        ("# CPU,Core,Socket\n0,0,0\n1,0", "line 3: expected 3 columns"),
        ("# CPU,Core,Socket\n0,x,0\n", "line 2: expected a whole number for CORE"),
        ("# CPU,Core,Socket,Extra\n0,0,0,a\n#N/A,1,0,b\n", "line 3: expected a whole number for CPU"),
        (SERVER.lscpu_p() * 2, "CPU 0 is listed twice"),
        (SERVER.numactl().partition("node 3")[0], "announces 4 NUMA nodes and lists 3"),
        (SERVER.hwloc()[:900], "not valid XML"),
        (NVIDIA_SMI.partition("NIC0\tSYS")[0], "the row of NIC0 is missing"),
        (STATE.replace("2-3,", "3-2,"), "entries[uid-1][app]: the CPU range 3-2 runs backwards"),
        (KUBELET.replace("CPUs: 0", "CPUs: all"), "reservedSystemCPUs: 'all' is not a CPU id"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused(text, message):
    assert message in refusal(text)


@pytest.mark.parametrize("text", [NVIDIA_SMI, NVIDIA_SMI.replace("\t", "  ").replace("\x1b", "")])
def test_nvidia_smi_gives_links_and_puts_a_nic_beside_its_gpu(text):
    machine = machine_of(text)
    assert [(device.name, device.numa) for device in machine.devices] == [("GPU0", 2), ("GPU1", 3), ("mlx5_0", 3)]
    assert machine.links == (Link("GPU0", "GPU1", "NV18"), Link("GPU0", "mlx5_0", "SYS"), Link("GPU1", "mlx5_0", "PIX"))


def test_each_version_of_the_state_file_gives_pins():
    def facts(**fields):
        return node_file(json.dumps({"policyName": "static", "defaultCpuSet": "0"} | fields)).facts

    assert (facts().pins, facts().shared_cpus, facts().cpu_policy) == ((), (0,), "static")
    assert facts(entries={"id": "1-2"}).pins == (Pin((1, 2), container_id="id"),)
    assert facts(entries={"uid": {"app": "1"}}).pins == (Pin((1,), "app", pod_uid="uid"),)
    assert facts(podEntries={"uid": {"cpuSet": "1"}}).pod_pins == (Pin((1,), pod_uid="uid"),)


def test_pod_resources_read_the_same_in_both_spellings():
    go = POD_RESOURCES.replace('"2"', "2").replace('"1"', "1").replace("Ids", "_ids").replace("Resources", "_resources")
    facts = node_file(go.replace("Name", "_name").replace("Type", "_type")).facts
    assert facts == node_file(POD_RESOURCES).facts
    assert facts.pins == (Pin((2, 3, 18, 19), "app", "edge/router"),)
    assert facts.plugin_devices == (PluginDevice("example.com/vf", "a", (0,), "edge/router", "app"),)
    assert facts.memory_blocks == (MemoryBlock("edge/router", "app", "memory", 1024, (1,)),)


def test_kubelet_settings_may_be_written_without_quotes():
    settings = node_file(KUBELET).facts.kubelet
    assert (settings.reserved_system_cpus, settings.kube_reserved) == ("0", {"cpu": "1"})
    assert settings.cpu_manager_policy_options == {"full-pcpus-only": "true"}
    assert settings.topology_manager_scope == "container"


def test_a_resource_topology_names_its_node_and_policy():
    file = node_file(RESOURCE_TOPOLOGY)
    settings, cpu = file.facts.kubelet, file.facts.zones[0].resources["cpu"]
    assert file.node == "worker"
    assert (settings.topology_manager_policy, settings.topology_manager_scope) == ("single-numa-node", "pod")
    assert (cpu.capacity.value, cpu.allocatable.value, cpu.available.value) == (8, 7, 0)
