"""Machines and cards for tests of occupancy and its figures."""

import json

from allocator.model.cluster import Cluster
from allocator.model.facts import NodeFacts
from allocator.model.machine import Cpu, Machine, NumaNode
from tests.builders import claim, device, device_class, node, pod, resource_slice

NVIDIA = "gpu.nvidia.com"
H100 = "NVIDIA H100 80GB HBM3"
# Compute units of 7, memory slices of 8, and the slices at which it may start.
MIG_PROFILES = {"1g": (1, 1, range(7)), "2g": (2, 2, (0, 2, 4)), "3g": (3, 4, (0, 4)), "4g": (4, 4, (0,))}
TAINT = {"taints": [{"key": "xid", "effect": "NoSchedule"}]}


def machine(cores=8, threads=2, *, socket=4, numa=4, l3=None, **fields):
    """`socket`, `numa` and `l3` are cores in each. Siblings are numbered a whole machine apart, as on x86."""
    cpus = tuple(
        Cpu(core + thread * cores, core, core // socket, core // numa, core // (l3 or socket), l3 and core // l3)
        for thread in range(threads)
        for core in range(cores)
    )
    nodes = tuple(NumaNode(number, 64 << 30) for number in sorted({cpu.numa for cpu in cpus}))
    return Machine(cpus, nodes + fields.pop("more_nodes", ()), **fields)


def gpu(index, fields=None, **attributes):
    return device(f"gpu-{index}", fields, productName=H100, uuid=f"GPU-{index}", type="gpu", **attributes)


def gpu_slice(node_name, devices, **spec):
    return resource_slice(node_name, devices, driver=NVIDIA, **spec)


def _counters(units, first, slices):
    slots = {f"memory-slice-{slot}": {"value": 1} for slot in range(first, first + slices)}
    return {"multiprocessors": {"value": units}, **slots}


def mig_slices(node_name, cards, whole=None, **attributes):
    """Dynamic MIG: each card is listed whole, and once for each placement of each profile."""
    slices = []
    for index in range(cards):
        name = f"gpu-{index}-counter-set"

        def draws(*amounts, name=name):
            return {"consumesCounters": [{"counterSet": name, "counters": _counters(*amounts)}]}

        common = {"productName": H100, "parentUUID": f"GPU-{index}", "type": "mig", **attributes}
        devices = [gpu(index, draws(7, 0, 8) | (whole or {}), **attributes)] + [
            device(f"gpu-{index}-mig-{profile}-{start}", draws(units, start, size), profile=profile, **common)
            for profile, (units, size, starts) in MIG_PROFILES.items()
            for start in starts
        ]
        counters = [{"name": name, "counters": _counters(7, 0, 8)}]
        pool = {"resourceSliceCount": cards}
        slices.append(gpu_slice(node_name, devices, name=f"{node_name}-{index}", pool=pool, sharedCounters=counters))
    return slices


def many_slices(count):
    pool = {"resourceSliceCount": count}
    return [
        resource_slice("a", [device(f"d{n}-{i}", index=i) for i in range(128)], name=f"s{n:02}", pool=pool)
        for n in range(count)
    ]


def annotated(item, annotations):
    item.metadata.annotations.update(annotations)
    return item


def hami_node(name, cards=2, **changes):
    """Cards of 10 slots, 40,000 MiB and 100 cores."""
    card = {"count": 10, "devmem": 40000, "devcore": 100, "type": f"NVIDIA-{H100}", "health": True} | changes
    register = json.dumps([card | {"id": f"GPU-{index}", "index": index, "numa": index} for index in range(cards)])
    return annotated(node(name, **{"nvidia.com/gpu": cards * 10}), {"hami.io/node-nvidia-register": register})


def hami_pod(name, node_name, memory, cores, card=0):
    held = {"hami.io/vgpu-node": node_name, "hami.io/vgpu-devices-allocated": f"GPU-{card},NVIDIA,{memory},{cores}:;"}
    return annotated(pod(name, {"nvidia.com/gpu": 1}, nodeName=node_name, status={"phase": "Running"}), held)


def cluster_of(*objects, **facts):
    """With a node `a`, to which the facts belong."""
    return Cluster([node("a"), device_class(NVIDIA), *objects], {"a": NodeFacts(**facts)})


def sharing(name, device_name, driver=NVIDIA, **consumed):
    """A running pod on node `a` with a share of a device."""
    result = {"request": "gpu", "driver": driver, "pool": "a", "device": device_name}
    allocation = {"devices": {"results": [result | {"shareID": name, "consumedCapacity": consumed}]}}
    status = {"allocation": allocation, "reservedFor": [{"name": name}]}
    return [pod(name, claims=[name], nodeName="a", status={"phase": "Running"}), claim(name, status=status)]
