"""Which NUMA node a DRA device is attached to."""

from collections.abc import Iterator

from allocator.model.machine import Machine
from allocator.model.slices import Device, Scalar
from allocator.model.wording import short_name

# Drivers publish these under their own domains, so only the part after the slash is compared.
_NUMA_NODE = ("numanode", "numanodeid", "numa")
_PCI_ADDRESS = ("pcibusid", "pciebusid", "pciaddress", "pciaddr")


def device_numa_node(device: Device, machine: Machine | None) -> int | None:
    """From the device's attributes, or else from the machine's PCI device at that address or under that root."""
    for value in _values(device, _NUMA_NODE):
        if (text := str(value)).isdecimal() and len(text) < 5:  # The kernel says -1 when it does not know.
            return int(text)
    attached = [pci for pci in machine.devices if pci.numa is not None] if machine else []
    address, roots = pci_address(device), pcie_roots(device)
    at_address = {pci.numa for pci in attached if same_address(pci.address, address)}
    nodes = at_address or {pci.numa for pci in attached if pci.pcie_root and pci.pcie_root.lower() in roots}
    return nodes.pop() if len(nodes) == 1 else None


def _values(device: Device, names: tuple[str, ...]) -> Iterator[Scalar]:
    """Of a list only the first, which is the device's own NUMA node where its neighbours follow."""
    for name, attribute in device.attributes.items():
        if short_name(name).lower() in names:
            yield from attribute.elements[1][:1]


def _canonical_address(address: str) -> str:
    """The PCI domain is written with four digits, with eight, or not at all."""
    *domain, bus, function = f":{address.lower()}".split(":")
    return f"{''.join(domain).lstrip('0')}:{bus}:{function}"


def pci_address(device: Device) -> str:
    return next((str(value) for value in _values(device, _PCI_ADDRESS)), "")


def pcie_roots(device: Device) -> list[str]:
    """A CPU driver lists every root near a CPU; any other device has one."""
    found = (attribute for name, attribute in device.attributes.items() if name.lower().endswith("pcieroot"))
    return [str(root).lower() for attribute in found for root in attribute.elements[1]]


def same_address(one: str, other: str) -> bool:
    return bool(one and other) and _canonical_address(one) == _canonical_address(other)
