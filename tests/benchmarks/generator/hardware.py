"""The devices of each kind of node.

Attribute names follow NVIDIA's DRA driver, dra-driver-cpu and DRANET. Hardware values (memory, bus addresses, MIG
engine counts) are plausible, not captured from machines.
"""

from __future__ import annotations

import random
import uuid
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

Json = dict[str, Any]
API = "resource.k8s.io/v1"
GPU, CPU, NET = "gpu.nvidia.com", "dra.cpu", "dra.net"
PCIE_ROOT, NUMA = "resource.kubernetes.io/pcieRoot", "dra.net/numaNode"
SIZES = {"h100": (224, 2048), "a100-mig": (48, 340), "h100-mig": (52, 468), "l4": (48, 192), "cpu": (64, 256)}
CLASSES = {
    GPU: f"device.driver == '{GPU}' && device.attributes['{GPU}'].type == 'gpu'",
    "mig.nvidia.com": f"device.driver == '{GPU}' && device.attributes['{GPU}'].type == 'mig'",
    CPU: f'device.driver == "{CPU}"',
    "dranet": f'device.driver == "{NET}"',
}
MODELS = {  # product, architecture, compute capability, memory in MiB
    "h100": ("NVIDIA H100 80GB HBM3", "Hopper", "9.0.0", 81559),
    "a100": ("NVIDIA A100-SXM4-40GB", "Ampere", "8.0.0", 40960),
    "l4": ("NVIDIA L4", "Ada Lovelace", "8.9.0", 23034),
}
MIG_PLACEMENTS = (  # profile ID, memory slices, starts
    (19, 1, range(7)),
    (20, 1, range(7)),
    (15, 2, (0, 2, 4, 6)),
    (14, 2, (0, 2, 4)),
    (9, 4, (0, 4)),
    (5, 4, (0,)),
    (0, 8, (0,)),
)
MIG_CAPACITIES = {  # capacity name: counter name
    "memory": "memory",
    "multiprocessors": "multiprocessors",
    "copyEngines": "copy-engines",
    "decoders": "decoders",
    "encoders": "encoders",
    "jpegEngines": "jpeg-engines",
    "ofaEngines": "ofa-engines",
}
MIG_PROFILES = {  # in the order of MIG_PLACEMENTS, with values in the order of MIG_CAPACITIES
    "a100": {
        "1g.5gb": (4864, 14, 1, 0, 0, 0, 0),
        "1g.5gb+me": (4864, 14, 1, 1, 0, 1, 1),
        "1g.10gb": (9856, 14, 1, 1, 0, 0, 0),
        "2g.10gb": (9856, 28, 2, 1, 0, 0, 0),
        "3g.20gb": (19968, 42, 3, 2, 0, 0, 0),
        "4g.20gb": (19968, 56, 4, 2, 0, 0, 0),
        "7g.40gb": (40192, 98, 7, 5, 0, 1, 1),
    },
    "h100": {
        "1g.10gb": (9984, 16, 1, 1, 0, 1, 0),
        "1g.10gb+me": (9984, 16, 1, 1, 0, 1, 1),
        "1g.20gb": (20096, 26, 1, 1, 0, 1, 0),
        "2g.20gb": (20096, 32, 2, 2, 0, 2, 0),
        "3g.40gb": (40448, 60, 3, 3, 0, 3, 0),
        "4g.40gb": (40448, 64, 4, 4, 0, 4, 0),
        "7g.80gb": (81152, 132, 8, 7, 0, 7, 1),
    },
}


def quantities(values: dict[str, int]) -> Json:
    return {name: {"value": f"{n}Mi" if name == "memory" else str(n)} for name, n in values.items()}


def typed(name: str, value: Any) -> Json:
    is_version = name.endswith(("Version", "Capability"))
    return {"version" if is_version else {bool: "bool", int: "int", str: "string"}[type(value)]: value}


@dataclass(eq=False)
class Device:
    driver: str
    name: str
    attributes: Json
    capacity: dict[str, int] = field(default_factory=dict)
    counter_set: str = ""
    counters: dict[str, int] = field(default_factory=dict)
    shareable: bool = False

    def value(self, qualified: str) -> Any:
        return self.attributes.get(qualified, self.attributes.get(qualified.removeprefix(f"{self.driver}/")))

    def needs(self, cpus: int) -> Counter[tuple[str, str]]:
        """What one allocation takes from its node's budget."""
        own = {(self.name, ""): cpus if self.shareable else 1}
        return Counter(own | {(self.counter_set, name): n for name, n in self.counters.items()})

    def manifest(self) -> Json:
        out: Json = {"name": self.name, "attributes": {k: typed(k, v) for k, v in self.attributes.items()}}
        if self.capacity:
            out["capacity"] = quantities(self.capacity)
        if self.counters:
            out["consumesCounters"] = [{"counterSet": self.counter_set, "counters": quantities(self.counters)}]
        if self.shareable:
            out["allowMultipleAllocations"] = True
        return out


def cpu_attributes(numa: int) -> Json:
    return {
        "resource.kubernetes.io/numaNode": numa,
        NUMA: numa,
        "dra.cpu/numaNodeID": numa,
        "dra.cpu/socketID": numa,
        "dra.cpu/smtEnabled": True,
    }


def cpu_slices(count: int, cores_per_l3: int) -> list[list[Device]]:
    """dra-driver-cpu's individual mode: two sockets, SMT siblings next to each other."""
    cores = count // 2
    devices = [
        Device(
            CPU,
            f"cpudev{i:03}",
            cpu_attributes(i // cores)
            | {
                "dra.cpu/cpuID": i // 2 + i % 2 * cores,
                "dra.cpu/coreID": i // 2,
                "dra.cpu/cacheL3ID": i // 2 // cores_per_l3,
                "dra.cpu/coreType": "standard",
            },
        )
        for i in range(count)
    ]
    return [devices[i : i + 128] for i in range(0, count, 128)]


class Factory:
    def __init__(self, source: random.Random) -> None:
        self.random = source

    def uid(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def gpu(self, model: str, index: int) -> Device:
        product, architecture, capability, memory = MODELS[model]
        bus = 0x10 + index // 2 * 0x30
        return Device(
            GPU,
            f"gpu-{index}",
            {
                "type": "gpu",
                "uuid": f"GPU-{self.uid()}",
                "productName": product,
                "brand": "Nvidia",
                "architecture": architecture,
                "cudaComputeCapability": capability,
                "driverVersion": "580.82.7",
                "cudaDriverVersion": "13.0.0",
                PCIE_ROOT: f"pci0000:{bus:02x}",
                "resource.kubernetes.io/pciBusID": f"0000:{bus + 4 + index % 2:02x}:00.0",
            },
            {"memory": memory},
        )

    def nic(self, index: int) -> Device:
        root = 0x10 + index // 2 * 0x30
        bus = root + 8 + index % 2
        return Device(
            NET,
            f"pci-0000-{bus:02x}-00-0",
            {PCIE_ROOT: f"pci0000:{root:02x}"}
            | {
                f"{NET}/{name}": value
                for name, value in {
                    "ifName": f"gpu{index}rdma0",
                    "pciAddress": f"0000:{bus:02x}:00.0",
                    "numaNode": index // 4,
                    "pciVendor": "Mellanox Technologies",
                    "pciDevice": "MT2910 Family [ConnectX-7]",
                    "mac": "02:" + self.random.randbytes(5).hex(":"),
                    "mtu": 8896,
                    "encapsulation": "ether",
                    "state": "up",
                    "type": "device",
                    "rdma": True,
                    "sriov": False,
                    "virtual": False,
                }.items()
            },
        )

    def mig_slice(self, model: str, index: int) -> list[Device]:
        """Dynamic MIG: one slice per GPU. Ampere in MIG mode does not offer the whole GPU."""
        parent = self.gpu(model, index)
        shared = {k: v for k, v in parent.attributes.items() if k != "uuid"} | {"parentUUID": parent.value("uuid")}
        devices = []
        for (profile, values), (number, size, starts) in zip(MIG_PROFILES[model].items(), MIG_PLACEMENTS, strict=True):
            for start in starts:
                counters = dict(zip(MIG_CAPACITIES.values(), values, strict=True))
                counters |= {f"memory-slice-{i}": 1 for i in range(start, start + size)}
                devices.append(
                    Device(
                        GPU,
                        f"gpu-{index}-mig-{profile.replace('.', '').replace('+', '-')}-{number}-{start}",
                        shared | {"type": "mig", "profile": profile},
                        dict(zip(MIG_CAPACITIES, values, strict=True)),
                        f"gpu-{index}-counter-set",
                        counters,
                    )
                )
        if model != "a100":
            whole = devices[-1]
            devices.append(
                Device(GPU, parent.name, parent.attributes, whole.capacity, whole.counter_set, whole.counters)
            )
        return sorted(devices, key=lambda device: device.name)

    def hardware(self, kind: str) -> list[list[Device]]:
        if kind == "h100":
            return [[self.gpu("h100", i) for i in range(8)], [self.nic(i) for i in range(8)], *cpu_slices(224, 56)]
        if kind == "l4":  # dra-driver-cpu's grouped mode: one shareable device per NUMA node.
            groups = [
                Device(
                    CPU,
                    f"cpudevnuma{i:03}",
                    cpu_attributes(i) | {"dra.cpu/numCPUs": 24},
                    {"dra.cpu/cpu": 24},
                    shareable=True,
                )
                for i in range(2)
            ]
            return [[self.gpu("l4", i) for i in range(4)], groups]
        if kind == "cpu":
            return cpu_slices(64, 8)
        return [self.mig_slice(kind.removesuffix("-mig"), i) for i in range(4 if kind == "a100-mig" else 2)]
