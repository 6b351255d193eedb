"""Nodes, partly filled with running pods, and pods that are pending."""

from __future__ import annotations

import random
from collections import Counter

from tests.benchmarks.generator.hardware import API, CLASSES, SIZES, Device, Factory, Json, quantities
from tests.benchmarks.generator.workloads import WORKLOADS, Workload

INSTANCE_TYPE = "node.kubernetes.io/instance-type"
NAMESPACES = ("research", "serving", "batch")
MIX = "h100=30,a100-mig=15,h100-mig=5,l4=20,cpu=30"


class Cluster:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.factory = Factory(self.random)
        self.items: list[Json] = []
        self.templates: dict[tuple[str, str], Json] = {}
        self.pod_count = 0

    def suffix(self) -> str:
        return "".join(self.random.choices("bcdfghjklmnpqrstvwxz2456789", k=5))

    def add_node(
        self, name: str, kind: str, labels: dict[str, str], slices: list[list[Device]]
    ) -> Counter[tuple[str, str]]:
        """Add a node with its slices, and return its budget of devices and counters."""
        resources = {"cpu": str(SIZES[kind][0]), "memory": f"{SIZES[kind][1]}Gi", "pods": "110"}
        owner = {"apiVersion": "v1", "kind": "Node", "name": name, "uid": self.factory.uid(), "controller": True}
        labels = {
            "kubernetes.io/hostname": name,
            "kubernetes.io/os": "linux",
            "kubernetes.io/arch": "amd64",
            INSTANCE_TYPE: kind,
            **labels,
        }
        self.items.append(
            {
                "apiVersion": "v1",
                "kind": "Node",
                "metadata": {"name": name, "uid": owner["uid"], "labels": labels},
                "spec": {},
                "status": {
                    "capacity": resources,
                    "allocatable": resources,
                    "conditions": [{"type": "Ready", "status": "True", "reason": "KubeletReady"}],
                },
            }
        )
        budget: Counter[tuple[str, str]] = Counter()
        for devices in slices:
            driver = devices[0].driver
            pool = {"name": name, "generation": 1, "resourceSliceCount": sum(s[0].driver == driver for s in slices)}
            spec: Json = {"driver": driver, "nodeName": name, "pool": pool, "devices": [d.manifest() for d in devices]}
            if devices[0].counters:
                largest = max(devices, key=lambda device: len(device.counters))
                spec["sharedCounters"] = [{"name": largest.counter_set, "counters": quantities(largest.counters)}]
            metadata = {"name": f"{name}-{driver}-{self.suffix()}", "ownerReferences": [owner]}
            self.items.append({"apiVersion": API, "kind": "ResourceSlice", "metadata": metadata, "spec": spec})
            for device in devices:
                budget |= device.needs(device.capacity.get("dra.cpu/cpu", 0))
        return budget

    def pick(self, workload: Workload, devices: list[Device], free: Counter[tuple[str, str]]) -> list[Json] | None:
        """Try one random placement; on success take it out of `free` and return the allocation results."""
        taken: Counter[tuple[str, str]] = Counter()
        agreed: Json = {}
        results = []
        for request in workload.requests:
            candidates = [d for d in devices if request.matches(d)]
            start = self.random.randrange(len(candidates))
            attributes = [a for a, names in workload.constraints if request.name in names]
            missing = request.count
            for device in candidates[start:] + candidates[:start]:
                if any(agreed.get(a, device.value(a)) != device.value(a) for a in attributes):
                    continue
                needs = device.needs(request.cpus)
                if any(taken[k] + n > free[k] for k, n in needs.items()):
                    continue
                taken.update(needs)
                agreed |= {a: device.value(a) for a in attributes}
                name = f"accelerator/{request.name}" if request.otherwise else request.name
                result: Json = {"request": name, "driver": device.driver, "device": device.name}
                if device.shareable:
                    result |= {"shareID": self.factory.uid(), "consumedCapacity": {"dra.cpu/cpu": str(request.cpus)}}
                results.append(result)
                if not (missing := missing - 1):
                    break
            if missing:
                return None
        free.subtract(taken)
        return results

    def fill_node(
        self, name: str, kind: str, devices: list[Device], free: Counter[tuple[str, str]], fill: float
    ) -> None:
        """Add running pods until about `fill` of the GPUs, MIG memory slices or CPUs are taken."""
        units = [k for k in free if k[1].startswith("memory-slice")] or [
            (d.name, "") for d in devices if d.driver == devices[0].driver
        ]
        target = round(fill * len(units))
        choices = [w for w in WORKLOADS if w.runs_on == kind]
        for _ in range(200):
            if sum(not free[unit] for unit in units) >= target:
                return
            (workload,) = self.random.choices(choices, [w.weight for w in choices])
            left = free.copy()
            results = self.pick(workload, devices, left)
            if results and sum(not left[unit] for unit in units) <= target + len(units) // 32:
                free = left
                self.add_pod(workload, name, results)

    def add_pod(self, workload: Workload, node: str = "", results: list[Json] | None = None) -> None:
        self.pod_count += 1
        name, namespace = f"{workload.name}-{self.pod_count:05}", self.random.choice(NAMESPACES)
        self.templates[namespace, workload.name] = {
            "apiVersion": API,
            "kind": "ResourceClaimTemplate",
            "metadata": {"name": workload.name, "namespace": namespace},
            "spec": {"spec": workload.claim_spec()},
        }
        resources = {
            "requests": {"cpu": str(workload.cpu), "memory": f"{workload.cpu * 3}Gi"},
            "claims": [{"name": "devices"}],
        }
        pod: Json = {
            "apiVersion": "v1",
            "kind": "Pod",
            "metadata": {
                "name": name,
                "namespace": namespace,
                "uid": self.factory.uid(),
                "labels": {"app": workload.name},
            },
            "spec": {
                "containers": [{"name": "main", "image": f"{workload.name}:1.0", "resources": resources}],
                "resourceClaims": [{"name": "devices", "resourceClaimTemplateName": workload.name}],
            },
        }
        if workload.runs_on == "cpu":
            pod["spec"]["nodeSelector"] = {INSTANCE_TYPE: "cpu"}
        self.items.append(pod)
        if not results:
            return
        claim, reference = f"{name}-devices-{self.suffix()}", {"name": name, "uid": pod["metadata"]["uid"]}
        pod["spec"]["nodeName"] = node
        pod["status"] = {
            "phase": "Running",
            "conditions": [{"type": t, "status": "True"} for t in ("PodScheduled", "Ready")],
            "resourceClaimStatuses": [{"name": "devices", "resourceClaimName": claim}],
        }
        on_node = {
            "nodeSelectorTerms": [{"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]}]
        }
        self.items.append(
            {
                "apiVersion": API,
                "kind": "ResourceClaim",
                "metadata": {
                    "name": claim,
                    "namespace": namespace,
                    "finalizers": ["resource.kubernetes.io/delete-protection"],
                    "annotations": {"resource.kubernetes.io/pod-claim-name": "devices"},
                    "ownerReferences": [{"apiVersion": "v1", "kind": "Pod", "controller": True, **reference}],
                },
                "spec": workload.claim_spec(),
                "status": {
                    "allocation": {
                        "devices": {"results": [r | {"pool": node} for r in results]},
                        "nodeSelector": on_node,
                    },
                    "reservedFor": [{"resource": "pods", **reference}],
                },
            }
        )


def generate(nodes: int, pending_pods: int, fill: float = 0.6, seed: int = 0, mix: str = MIX) -> list[Json]:
    cluster = Cluster(seed)
    weights = {kind: float(weight) for kind, weight in (part.split("=") for part in mix.split(","))}
    if unknown := weights.keys() - SIZES.keys():
        raise ValueError(f"unknown node types: {', '.join(sorted(unknown))}")
    counts: Counter[str] = Counter()
    for _ in range(nodes):  # Every type once, then in proportion.
        counts[min((k for k in weights if weights[k]), key=lambda k: counts[k] / weights[k])] += 1
    rack_size, racks_per_block = min(8, max(2, nodes // 12)), 4 if nodes >= 48 else 2
    for index, kind in enumerate(counts.elements()):
        rack = index // rack_size
        block = rack // racks_per_block
        name, slices = f"{kind}-{index:04}", cluster.factory.hardware(kind)
        free = cluster.add_node(
            name,
            kind,
            {
                "topology.kubernetes.io/region": "west",
                "topology.kubernetes.io/zone": f"west-{'abc'[block % 3]}",
                "topology.example.com/block": f"block-{block:02}",
                "topology.example.com/rack": f"rack-{rack:03}",
            },
            slices,
        )
        share = cluster.random.betavariate(2 * fill, 2 * (1 - fill)) if 0 < fill < 1 else fill
        cluster.fill_node(name, kind, [d for devices in slices for d in devices], free, share)
    choices = [w for w in WORKLOADS if counts[w.runs_on]]
    for workload in cluster.random.choices(choices, [w.weight for w in choices], k=pending_pods):
        cluster.add_pod(workload)
    namespaces: list[Json] = [{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": n}} for n in NAMESPACES]
    classes: list[Json] = [
        {
            "apiVersion": API,
            "kind": "DeviceClass",
            "metadata": {"name": name},
            "spec": {"selectors": [{"cel": {"expression": cel}}]},
        }
        for name, cel in CLASSES.items()
    ]
    return namespaces + classes + list(cluster.templates.values()) + cluster.items
