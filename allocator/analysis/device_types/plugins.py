"""The accelerators that device plugins offer as extended resources."""

import re

from allocator.analysis.device_types.hardware import Hardware
from allocator.analysis.device_types.naming import kind_of, vendor_domain
from allocator.model.nodes import Node

_ACCELERATOR = re.compile(r"[^/]+/(gpu(\.shared)?|mig-.+|gaudi|xe|i915|directx|tpu|neuron|fpga)")
MODEL_LABELS = (
    "cloud.google.com/gke-accelerator",
    "k8s.amazonaws.com/accelerator",
    "cluster-api/accelerator",
)


def plugin_hardware(node: Node) -> list[Hardware]:
    """One entry for each vendor. Capacity is read, not allocatable, so that unhealthy cards count."""
    capacity = node.status.capacity or node.allocatable
    by_vendor: dict[str, list[str]] = {}
    for resource, amount in capacity.items():
        if "/" in resource and amount.nanos > 0 and _ACCELERATOR.fullmatch(resource):
            by_vendor.setdefault(vendor_domain(resource), []).append(resource)
    return [
        Hardware(
            _model(node, vendor) or names[0],
            kind_of(names[0]),
            "extended",
            names[0],
            count=_cards(node, vendor, sum(capacity[name].value for name in names)),
            resources=tuple(names),
        )
        for vendor, names in by_vendor.items()
    ]


def _model(node: Node, vendor: str) -> str:
    if product := node.labels.get(f"{vendor}/gpu.product"):
        return re.sub(r"(-MIG-.+|-SHARED)$", "", product)
    return next((node.labels[label] for label in MODEL_LABELS if label in node.labels), "")


def _cards(node: Node, vendor: str, offered: int) -> int:
    """Time-slicing and MIG multiply what is offered; GPU feature discovery's labels say by how much."""

    def number(label: str) -> int:
        text = node.labels.get(label, "")
        return int(text) if re.fullmatch("[0-9]{1,9}", text) else 0

    replicas = number(f"{vendor}/gpu.replicas") or number("cloud.google.com/gke-max-shared-clients-per-gpu") or 1
    return number(f"{vendor}/gpu.count") or -(-offered // replicas)
