"""What a device is called when nobody has said."""

import re
from functools import lru_cache
from typing import Literal

from allocator.model.slices import Attribute, Device

Kind = Literal["gpu", "nic", "cpu", "other"]

CPU_DRIVER = "dra.cpu"
_TYPE_ATTRIBUTE = "type"  # The one attribute that Cluster API gives the devices of a node group scaled from zero.
_MODEL_ATTRIBUTES = {
    "gpu.nvidia.com": "productName",
    "gpu.amd.com": "productName",
    "gpu.intel.com": "model",
    "gaudi.intel.com": "model",
    "gpu.example.com": "model",
    "dra.net": "pciDevice",
}
_KIND_WORDS: dict[Kind, set[str]] = {
    "gpu": {"gpu", "gaudi", "tpu", "npu", "neuron", "directx", "mig"},
    "nic": {"net", "nic", "rdma", "sriov", "sriovnetwork", "dranet"},
    "cpu": {"cpu"},
}


def own_attribute(driver: str, device: Device, name: str) -> Attribute | None:
    """An attribute written with or without the driver's domain, on either side."""
    return device.attribute(driver, name if "/" in name else f"{driver}/{name}")


def default_type(driver: str, device: Device) -> str:
    """The device's model where its driver is known to publish one, and otherwise the driver's name."""
    if driver == CPU_DRIVER:
        return "CPU"
    if driver in _MODEL_ATTRIBUTES and (model := own_attribute(driver, device, _MODEL_ATTRIBUTES[driver])):
        return model.string or str(model)
    standard = own_attribute(driver, device, _TYPE_ATTRIBUTE)
    return f"{driver} {standard}" if standard else driver


@lru_cache(maxsize=1024)
def kind_of(name: str) -> Kind:
    """From the words of a driver's or an extended resource's name."""
    words = set(re.split(r"[^a-z]+", name.lower()))
    return next((kind for kind, known in _KIND_WORDS.items() if words & known), "other")


@lru_cache(maxsize=1024)
def folded(type_name: str) -> str:
    """Equal for the spellings of one model in an attribute and in a node label."""
    return re.sub(r"[\s_-]+", " ", type_name).casefold()


def vendor_domain(name: str) -> str:
    """`nvidia.com` for the driver `gpu.nvidia.com` and for the resource `nvidia.com/gpu`."""
    return ".".join(name.partition("/")[0].split(".")[-2:])
