"""The kinds of pod, and what they claim."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tests.benchmarks.generator.hardware import CPU, GPU, MODELS, NET, NUMA, PCIE_ROOT, Device, Json


@dataclass(frozen=True)
class Request:
    name: str
    device_class: str
    matches: Callable[[Device], bool]  # The class and the selector, in Python, for placing running pods.
    selector: str = ""
    count: int = 1
    cpus: int = 0  # Consumable capacity.
    otherwise: tuple[Request, ...] = ()

    def body(self) -> Json:
        out: Json = {"deviceClassName": self.device_class, "allocationMode": "ExactCount", "count": self.count}
        if self.selector:
            out["selectors"] = [{"cel": {"expression": self.selector}}]
        if self.cpus:
            out["capacity"] = {"requests": {"dra.cpu/cpu": str(self.cpus)}}
        return out

    def manifest(self) -> Json:
        if self.otherwise:
            return {
                "name": "accelerator",
                "firstAvailable": [{"name": r.name} | r.body() for r in (self, *self.otherwise)],
            }
        return {"name": self.name, "exactly": self.body()}


@dataclass(frozen=True)
class Workload:
    name: str
    weight: int
    runs_on: str  # The node type for running pods; pending pods go wherever they fit.
    requests: tuple[Request, ...]
    constraints: tuple[tuple[str, tuple[str, ...]], ...] = ()  # matchAttribute, requests
    cpu: int = 2

    def claim_spec(self) -> Json:
        devices = {"requests": [request.manifest() for request in self.requests]}
        if self.constraints:
            devices["constraints"] = [{"matchAttribute": a, "requests": list(r)} for a, r in self.constraints]
        return {"devices": devices}


def gpus(model: str, count: int = 1, **more: Any) -> Request:
    product = MODELS[model][0]
    selector = f"device.attributes['{GPU}'].productName == '{product}'"
    return Request(
        model, GPU, lambda d: (d.value("type"), d.value("productName")) == ("gpu", product), selector, count, **more
    )


def mig(profile: str, count: int = 1) -> Request:
    selector = f"device.attributes['{GPU}'].profile == '{profile}'"
    return Request("mig", "mig.nvidia.com", lambda d: d.value("profile") == profile, selector, count)


def nics(count: int) -> Request:
    return Request("nic", "dranet", lambda d: d.driver == NET, f'device.attributes["{NET}"].rdma == true', count)


def cpus(count: int) -> Request:
    return Request("cpus", CPU, lambda d: d.driver == CPU, count=count)


BIG_GPU = Request(
    "gpu",
    GPU,
    lambda d: d.value("type") == "gpu" and d.capacity["memory"] >= 40960,
    f"device.capacity['{GPU}'].memory.compareTo(quantity('40Gi')) >= 0 && "
    f"device.attributes['{GPU}'].cudaComputeCapability.compareTo(semver('8.0.0')) >= 0",
)
# NVIDIA's driver publishes no NUMA node for GPUs: CPUs are aligned with them through the NIC.
WORKLOADS = (
    Workload("finetune", 6, "h100", (BIG_GPU,), cpu=8),
    Workload(
        "train-aligned",
        8,
        "h100",
        (gpus("h100"), nics(1), cpus(8)),
        ((PCIE_ROOT, ("h100", "nic")), (NUMA, ("nic", "cpus"))),
        cpu=8,
    ),
    Workload("train-pair", 4, "h100", (gpus("h100", 2), nics(2)), ((PCIE_ROOT, ("h100", "nic")),), cpu=16),
    Workload("train-quad", 2, "h100", (gpus("h100", 4),), cpu=32),
    Workload("pretrain", 1, "h100", (gpus("h100", 8), nics(8)), cpu=96),
    Workload("notebook", 12, "a100-mig", (mig("1g.5gb"),), cpu=1),
    Workload("embed", 5, "a100-mig", (mig("2g.10gb"),)),
    Workload("rerank", 4, "a100-mig", (mig("3g.20gb"),), cpu=4),
    Workload("asr", 3, "a100-mig", (mig("1g.5gb", 2),), ((f"{GPU}/parentUUID", ("mig",)),)),
    Workload("chat-small", 3, "h100-mig", (mig("1g.10gb"),), cpu=1),
    Workload("chat-medium", 2, "h100-mig", (mig("3g.40gb"),), cpu=4),
    Workload("chat-large", 1, "h100-mig", (BIG_GPU,), cpu=8),
    Workload("transcode", 6, "l4", (gpus("l4"), Request("cpus", CPU, lambda d: d.shareable, cpus=6)), cpu=6),
    Workload("infer", 5, "l4", (gpus("l4", otherwise=(mig("3g.20gb"), gpus("h100"))),), cpu=4),
    Workload("gateway", 16, "cpu", (cpus(2),), (("dra.cpu/coreID", ("cpus",)),)),
    Workload("cache", 16, "cpu", (cpus(4),), (("dra.cpu/cacheL3ID", ("cpus",)),), cpu=4),
    Workload("etl", 6, "cpu", (cpus(8),), (("resource.kubernetes.io/numaNode", ("cpus",)),), cpu=8),
)
