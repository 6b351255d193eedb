"""The GPUs and NICs in hwloc XML, and the two notations that all of its objects use."""

import re
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element

from allocator.model.cpuset import MAX_CPU_ID
from allocator.model.errors import InputError
from allocator.model.machine import PciDevice
from allocator.readers.nodes.layout import local_to

_MASK_WORD = re.compile(r"(?:0x)?([0-9a-fA-F]{0,8})")
_PCI_TYPE = re.compile(r"([0-9a-f]{4}) \[([0-9a-f]{4}):([0-9a-f]{4})\]")
_BUS_RANGE = re.compile(r"([0-9a-f]{4,8}):\[([0-9a-f]{2})")
# ASPEED, Matrox, XGI, Huawei's iBMC, then the consoles of QEMU, Cirrus, VMware, Hyper-V, Amazon and Google.
_CONSOLE_VENDORS = {"1a03", "102b", "18ca", "19e5", "1234", "1013", "15ad", "1414", "1d0f", "1ae0"}
_CONSOLE_CHIPS = {("1002", "515e"), ("1002", "4752")}  # ATI's ES1000 and Rage XL.


class _Place(NamedTuple):
    cpus: int
    root: str


def cpuset(element: Element, attribute: str = "cpuset") -> int:
    """From 32-bit words, highest first, of which any may be empty."""
    words = element.get(attribute, "").removeprefix("0xf...f").lstrip(",").split(",")
    if len(words) * 32 > MAX_CPU_ID + 1:
        raise InputError(f"a CPU mask goes beyond the limit of CPU id {MAX_CPU_ID}", field=attribute)
    cpus = 0
    for word in words:
        if (digits := _MASK_WORD.fullmatch(word)) is None:
            raise InputError("expected a CPU mask such as 0x000000ff,0x0", field=attribute)
        cpus = cpus << 32 | int(digits[1] or "0", 16)
    return cpus


def infos(element: Element) -> dict[str, str]:
    return {info.get("name", ""): info.get("value", "") for info in element.findall("info")}


def pci_devices(root: Element, cpus_by_node: Mapping[int, int]) -> list[PciDevice]:
    """In order of address, which is also the order in which nvidia-smi numbers GPUs."""
    places: dict[str, _Place] = {}
    devices, gpu_numbers = [], count()
    for element, place in sorted(_below(root, _Place(0, "")), key=lambda found: found[0].get("pci_busid", "")):
        address = element.get("pci_busid", "")
        place = places.setdefault(address, place)  # An address has one place. As for hwloc, the first one counts.
        ids = _PCI_TYPE.match(element.get("pci_type", ""))
        if ids and (kind := _kind(*ids.groups())):
            name = f"GPU{next(gpu_numbers)}" if kind == "gpu" else _os_name(element) or address
            device = PciDevice(
                kind,
                name,
                address,
                place.root,
                model=_model(element),
                class_id=ids[1],
                vendor_id=ids[2],
                device_id=ids[3],
            )
            devices.append(local_to(device, (node for node, cpus in cpus_by_node.items() if cpus & place.cpus)))
    return devices


def _below(element: Element, above: _Place) -> Iterator[tuple[Element, _Place]]:
    bus = _BUS_RANGE.match(element.get("bridge_pci", "")) if element.get("bridge_type", "").startswith("0") else None
    place = _Place(cpuset(element) or above.cpus, f"pci{bus[1]}:{bus[2]}" if bus else above.root)
    if element.get("type") == "PCIDev":
        yield element, place
    for child in element.findall("object"):
        yield from _below(child, place)


def _kind(class_id: str, vendor: str, device: str) -> Literal["gpu", "nic", "display"] | None:
    if class_id.startswith("03"):
        return "display" if vendor in _CONSOLE_VENDORS or (vendor, device) in _CONSOLE_CHIPS else "gpu"
    if class_id == "1200":  # Processing accelerators, such as AMD Instinct.
        return "gpu"
    return "nic" if class_id.startswith("02") or class_id == "0c06" else None


def _os_name(device: Element) -> str:
    """An RDMA name first, since that is the one that nvidia-smi and NCCL use."""
    children = sorted(device.findall("object"), key=lambda child: "NodeGUID" not in infos(child))
    return children[0].get("name", "") if children else ""


def _model(device: Element) -> str:
    models = (infos(child).get("GPUModel") for child in device.findall("object"))
    return next(filter(None, models), infos(device).get("PCIDevice", ""))
