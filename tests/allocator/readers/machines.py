"""One invented machine, as each tool would print it."""

import json
from dataclasses import dataclass

from allocator.model.bitset import from_members
from allocator.readers import read


@dataclass(frozen=True)
class Server:
    """Two threads a core, numbered as Linux does on x86: all first threads, then their siblings."""

    socket_ids: tuple[int, ...] = (0, 1)
    nodes_per_socket: int = 2
    caches_per_node: int = 2
    cores_per_cache: int = 2

    @property
    def nodes(self):
        return range(len(self.socket_ids) * self.nodes_per_socket)

    @property
    def rows(self):
        """CPU, core, socket, NUMA node and L3."""
        cores = len(self.nodes) * self.caches_per_node * self.cores_per_cache
        for cpu in range(2 * cores):
            l3 = cpu % cores // self.cores_per_cache
            node = l3 // self.caches_per_node
            yield cpu, cpu % cores, self.socket_ids[node // self.nodes_per_socket], node, l3

    def groups(self, column):
        groups = {}
        for row in self.rows:
            groups.setdefault(row[column], []).append(row[0])
        return groups

    def distances(self, node):
        return [10 if other == node else 20 + other for other in self.nodes]

    def _logical_rows(self):
        return [(cpu, core, self.socket_ids.index(socket), node, l3) for cpu, core, socket, node, l3 in self.rows]

    def lscpu_p(self):
        rows = "".join(f"{c},{k},{s},{n},,{k},{k},{k},{l3}\n" for c, k, s, n, l3 in self._logical_rows())
        return f"# A comment in any language.\n# CPU,Core,Socket,Node,,L1d,L1i,L2,L3\n{rows}"

    def lscpu_e(self):
        rows = "".join(f"{c:3} {n:4} {s:6} {k:4} {k}:{k}:{k}:{l3}  yes\n" for c, k, s, n, l3 in self._logical_rows())
        return f"CPU NODE SOCKET CORE L1d:L1i:L2:L3 ONLINE\n{rows}"

    def lscpu_json(self):
        cpus = [
            {"cpu": c, "node": n, "socket": s, "core": k, "l1d:l1i:l2:l3": f"{k}:{k}:{k}:{l3}", "online": True}
            for c, k, s, n, l3 in self._logical_rows()
        ]
        return json.dumps({"cpus": cpus}, indent=3)

    def numactl(self):
        lines = [f"available: {len(self.nodes)} nodes (0-{self.nodes[-1]})"]
        for node, cpus in self.groups(3).items():
            lines += [f"node {node} cpus: {' '.join(map(str, cpus))}", f"node {node} size: 4096 MB"]
        lines += ["node distances:", "node " + "  ".join(map(str, self.nodes))]
        lines += [f"  {node}:  " + "  ".join(map(str, self.distances(node))) for node in self.nodes]
        return "\n".join(lines) + "\n"

    def cadvisor(self):
        nodes = [
            {
                "node_id": node,
                "memory": 2**32,
                "hugepages": [{"page_size": 2048, "num_pages": 8}],
                "cores": [],
                "caches": None,
                "distances": self.distances(node),
            }
            for node in self.nodes
        ]
        for cpu, core, socket, node, l3 in self.rows:
            if cpu == core:
                caches = [{"id": l3, "level": 3}]
                entry = {"core_id": 0, "thread_ids": self.groups(1)[core], "socket_id": socket, "uncore_caches": None}
                nodes[node]["cores"].append(entry)
                if self.caches_per_node == 1:
                    nodes[node]["caches"] = caches
                else:
                    entry["uncore_caches"] = caches
        return json.dumps({"num_cores": len(list(self.rows)), "system_uuid": "SERIAL", "topology": nodes}, indent=1)

    def hwloc(self, version=2, in_last_package="", after=""):
        def objects(kind, column, within, inner, attributes=""):
            found = {key: cpus for key, cpus in self.groups(column).items() if set(cpus) <= set(within)}
            return "".join(
                f'<object type="{kind}" os_index="{key}" cpuset="{mask(cpus)}"{attributes}>{inner(cpus)}</object>\n'
                for key, cpus in found.items()
            )

        def cores(cpus):
            return objects("Core", 1, cpus, lambda threads: objects("PU", 0, threads, lambda _: ""))

        def caches(cpus):
            return objects("Cache" if version == 1 else "L3Cache", 4, cpus, cores, ' depth="3"')

        def package(cpus):
            pages = '<page_type size="4096" count="1"/><page_type size="2097152" count="8"/>'
            memory = f' local_memory="{2**32}"'
            extra = in_last_package if max(cpus) == max(everything) else ""
            if version == 1:
                return objects("NUMANode", 3, cpus, lambda own: pages + caches(own), memory) + extra
            return objects("NUMANode", 3, cpus, lambda _: pages, memory) + caches(cpus) + extra

        everything = list(self.groups(0))
        body = objects("Socket" if version == 1 else "Package", 2, everything, package)
        matrix = f'nbobjs="{len(self.nodes)}"'
        if version == 1:
            cells = "".join(f'<latency value="{d / 10}"/>' for node in self.nodes for d in self.distances(node))
            body = f'<distances {matrix} relative_depth="2" latency_base="10.0">{cells}</distances>{body}'
        else:
            rows = "".join(f"<u64values>{' '.join(map(str, self.distances(n)))} </u64values>" for n in self.nodes)
            ids = f"<indexes>{' '.join(map(str, self.nodes))} </indexes>"
            after += f'<distances2 type="NUMANode" {matrix} name="NUMALatency" indexing="os">{ids}{rows}</distances2>'
        opening = "<topology>" if version == 1 else f'<topology version="{version}.0">'
        return (
            f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE topology SYSTEM "hwloc2.dtd">\n{opening}\n'
            f'<object type="Machine" cpuset="{mask(everything)}" complete_cpuset="{mask(everything)}">\n'
            f'<info name="DMIProductSerial" value="SERIAL"/>\n{body}</object>\n{after}</topology>\n'
        )


def mask(cpus):
    bits = from_members(cpus)
    words = [bits >> shift & 0xFFFFFFFF for shift in range(0, bits.bit_length(), 32)]
    return ",".join(f"0x{word:08x}" if word else "" for word in reversed(words))


def pci(address, kind, inner=""):
    return f'<object type="PCIDev" pci_busid="{address}" pci_type="{kind} [0000:0000] a1">{inner}</object>'


BUS = (
    '<object type="Bridge" bridge_type="0-1" bridge_pci="0000:[80-8f]">'
    + pci("0000:83:00.0", "0302 [10de:2330]")
    + pci("0000:81:00.0", "0302 [10de:2330]", '<object type="OSDev"><info name="GPUModel" value="H100"/></object>')
    + pci(
        "0000:84:00.0",
        "0207 [15b3:1021]",
        '<object type="OSDev" name="ib0"/>'
        '<object type="OSDev" name="mlx5_0"><info name="NodeGUID" value="SERIAL"/></object>',
    )
    + pci("0000:85:00.0", "0300 [1a03:2000]")
    + pci("0000:86:00.0", "0108 [144d:a80a]")
    + "</object>"
)
NVIDIA_SMI = (
    "\t\x1b[4mGPU0\tGPU1\tNIC0\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID\x1b[0m\n"
    "GPU0\t X \tNV18\tSYS\t8-11,24-27\t2\t\tN/A\n"
    "GPU1\tNV18\t X \tPIX\t12-15,28-31\t3\t\tN/A\n"
    "NIC0\tSYS\tPIX\t X \t\t\t\t\n\nLegend:\n\n  X    = Self\n\nNIC Legend:\n\n  NIC0: mlx5_0\n"
)
STATE = json.dumps(
    {
        "policyName": "static",
        "defaultCpuSet": "0-1,4-17,20-31",
        "entries": {"uid-1": {"app": "2-3,18-19", "setup": "2,18"}},
        "checksum": 1,
    }
)
POD_RESOURCES = json.dumps(
    {
        "podResources": [
            {
                "name": "router",
                "namespace": "edge",
                "containers": [
                    {
                        "name": "app",
                        "cpuIds": ["2", "3", "18", "19"],
                        "devices": [
                            {"resourceName": "example.com/vf", "deviceIds": ["a"], "topology": {"nodes": [{}]}}
                        ],
                        "memory": [{"memoryType": "memory", "size": "1024", "topology": {"nodes": [{"ID": "1"}]}}],
                    },
                    {"name": "shared"},
                ],
            }
        ]
    }
)
KUBELET = """apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
cpuManagerPolicy: static
cpuManagerPolicyOptions:
  full-pcpus-only: true
reservedSystemCPUs: 0
topologyManagerPolicy: restricted
topologyManagerScope: ""
kubeReserved:
  cpu: 1
"""
RESOURCE_TOPOLOGY = """apiVersion: topology.node.k8s.io/v1alpha2
kind: NodeResourceTopology
metadata:
  name: worker
topologyPolicies: [SingleNUMANodePodLevel]
zones:
- name: node-0
  costs: [{name: node-0, value: 10}]
  resources: [{name: cpu, capacity: "8", allocatable: 7, available: 0}]
"""
SERVER = Server()


def memory_state(used, cells, **pods):
    """NUMA nodes of 16Gi with that many Gi in use, and pods by UID as their NUMA nodes and Gi."""
    nodes = {
        numa: {"memoryMap": {"memory": {"total": 16 << 30, "reserved": size << 30}}, "cells": group}
        for numa, (size, group) in enumerate(zip(used, cells, strict=True))
    }
    entries = {
        uid: {"main": [{"numaAffinity": numa, "type": "memory", "size": size << 30}]}
        for uid, (numa, size) in pods.items()
    }
    return json.dumps({"policyName": "Static", "machineState": nodes, "entries": entries, "checksum": 1})


SAMPLES = {
    "hwloc-1": SERVER.hwloc(1),
    "hwloc-2": SERVER.hwloc(2, BUS),
    "lscpu-p": SERVER.lscpu_p(),
    "lscpu-e": SERVER.lscpu_e(),
    "lscpu-json": SERVER.lscpu_json(),
    "cadvisor": SERVER.cadvisor(),
    "numactl": SERVER.numactl(),
    "nvidia-smi": NVIDIA_SMI,
    "state": STATE,
    "memory-state": memory_state([15, 5], [[0, 1], [1]], wide=([0, 1], 20)),
    "pod-resources": POD_RESOURCES,
    "kubelet": KUBELET,
    "configz": '{"kubeletconfig": {"cpuManagerPolicy": "static", "reservedSystemCPUs": "0-1"}}',
    "resource-topology": RESOURCE_TOPOLOGY,
}


def node_file(text):
    (file,) = read(text.encode(), "file").node_files
    return file


def machine_of(text):
    return node_file(text).facts.machine
