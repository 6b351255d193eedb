"""Short ways to write machines, kubelet settings and Guaranteed pods."""

from allocator.model.base import from_plain
from allocator.model.facts import NodeFacts
from allocator.model.kubelet import KubeletSettings
from allocator.model.machine import Cpu, Machine, NumaNode
from tests import builders

GIB = 2**30


def machine(
    nodes=2, cores=4, threads=2, *, sockets=None, cores_per_l3=None, distances=None, devices=(), hugepages=None
):
    """Siblings are numbered next to each other, and each NUMA node has 16Gi."""
    cpus = []
    for cpu in range(nodes * cores * threads):
        numa = cpu // (cores * threads)
        socket = numa * (sockets or nodes) // nodes
        cache = cpu // threads // cores_per_l3 if cores_per_l3 else socket
        cpus.append(Cpu(cpu, cpu - cpu % threads, socket, numa, cache, cache))
    numa_nodes = tuple(
        NumaNode(
            node,
            16 * GIB,
            dict(enumerate(distances[node])) if distances else {},
            tuple(cpu.id for cpu in cpus if cpu.numa == node),
            hugepages or {},
        )
        for node in range(nodes)
    )
    return Machine(tuple(cpus), numa_nodes, devices=tuple(devices))


def settings(topology="none", *options, **fields):
    plain = {
        "cpuManagerPolicy": "static",
        "cpuManagerPolicyOptions": dict.fromkeys(options, "true"),
        "reservedSystemCPUs": "0-1",
        "topologyManagerPolicy": topology,
    }
    return from_plain(plain | fields, KubeletSettings)


STATIC_MEMORY = {
    "memoryManagerPolicy": "Static",
    "reservedMemory": [{"numaNode": 0, "limits": {"memory": "1Gi"}}],
    "evictionHard": {"memory.available": "1Gi"},
}


def facts(topology="none", *options, on=None, **fields):
    return NodeFacts(machine=on or machine(), kubelet=settings(topology, *options, **fields))


def container(name, cpu, memory="1Gi", more=None, **fields):
    return {"name": name, "resources": {"limits": {"cpu": cpu, "memory": memory} | (more or {})}} | fields


def guaranteed(name, cpu, memory="1Gi", more=None, **fields):
    return builders.pod(name, **{"containers": [container("main", cpu, memory, more)]} | fields)


def running(name, cpu, memory="1Gi", more=None, *, minute=0, **fields):
    status = {"phase": "Running", "startTime": f"2026-01-01T00:{minute:02}:00Z"}
    return guaranteed(name, cpu, memory, more, **{"nodeName": "n1", "status": status} | fields)
