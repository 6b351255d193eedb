"""Where in a machine each piece of hardware is attached."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from allocator.analysis.device_types import Hardware
from allocator.dra.inventory import PoolView
from allocator.model.base import Value
from allocator.model.facts import NodeFacts, PluginDevice
from allocator.model.locality import device_numa_node, pci_address, pcie_roots, same_address
from allocator.model.machine import Machine, PciDevice


class Attached(Value, frozen=True):
    """Hardware that Kubernetes knows, a PCI device that a topology file lists, or one thing that is both."""

    hardware: Hardware | None
    pci: PciDevice | None = None
    numa: int | None = None
    pcie_root: str = ""
    address: str = ""
    plugin: PluginDevice | None = None  # In place of both: a device as kubelet knows it from a device plugin.
    one_of: Hardware | None = None  # For a PCI device, the device plugin's cards that it is among.


def attach(hardware: Sequence[Hardware], pools: Iterable[PoolView], facts: NodeFacts) -> list[Attached]:
    """The node's hardware, then the other devices of its topology file, then those that kubelet reports."""
    listed = list(facts.machine.devices) if facts.machine else []
    numa_by_root = _numa_by_root(pools)
    attached = []
    for piece in hardware:
        if cards := _plugins_cards(piece, listed, facts):
            attached += [_listed(pci, piece) for pci in cards]
            listed = [pci for pci in listed if pci not in cards]
        else:
            attached.append(_located(piece, listed, facts.machine, numa_by_root))
    attached += [_listed(pci) for pci in _others(listed, attached)]
    for plugin in facts.plugin_devices:
        attached.append(Attached(None, numa=plugin.numa[0] if len(plugin.numa) == 1 else None, plugin=plugin))
    return attached


def _located(
    piece: Hardware, listed: list[PciDevice], machine: Machine | None, numa_by_root: dict[str, int]
) -> Attached:
    """Each fact comes from the device's own attributes if it can, and otherwise from the topology file."""
    address, root, numa = "", "", None
    if piece.devices:
        device = piece.devices[0].device
        address, numa = pci_address(device), device_numa_node(device, machine)
        if piece.kind != "cpu":
            root = next(iter(pcie_roots(device)), "")
    pci = next((pci for pci in listed if _is_same(piece, address, pci)), None)
    if pci:
        address, root = address or pci.address, root or pci.pcie_root.lower()
        numa = pci.numa if numa is None else numa
    if numa is None:
        numa = piece.card.numa if piece.card and piece.card.numa >= 0 else numa_by_root.get(root)
    return Attached(piece, pci, numa, root, address)


def _listed(pci: PciDevice, one_of: Hardware | None = None) -> Attached:
    return Attached(None, pci, pci.numa, pci.pcie_root.lower(), pci.address, one_of=one_of)


def _plugins_cards(piece: Hardware, listed: list[PciDevice], facts: NodeFacts) -> list[PciDevice]:
    """The PCI devices that are just the cards of a device plugin, unless kubelet has named those itself."""
    if len(piece.resources) != 1 or any(plugin.resource in piece.resources for plugin in facts.plugin_devices):
        return []
    cards = [pci for pci in listed if pci.kind == piece.kind]
    return cards if len(cards) == piece.count else []


def _is_same(piece: Hardware, address: str, pci: PciDevice) -> bool:
    """By address or, since `nvidia-smi topo` gives none, by the GPU's index."""
    if pci.address:
        return same_address(address, pci.address)
    own = re.match(r"gpu-([0-9]+)(-|$)", piece.name)
    index = str(piece.card.index) if piece.card else own and own[1]
    return piece.kind == "gpu" and f"GPU{index}" in (pci.name, pci.label)


def _others(listed: list[PciDevice], attached: list[Attached]) -> list[PciDevice]:
    """The PCI devices that are surely none of the attached. Unless both have an address, any two might be one card."""
    matched = {item.pci for item in attached}
    unmatched = [(item.hardware.kind, item.address) for item in attached if item.hardware and not item.pci]

    def might_be_attached(pci: PciDevice) -> bool:
        return any(kind == pci.kind and not (address and pci.address) for kind, address in unmatched)

    return [pci for pci in listed if pci not in matched and not might_be_attached(pci)]


def _numa_by_root(pools: Iterable[PoolView]) -> dict[str, int]:
    """A GPU that names only its PCIe root is on the NUMA node that the NICs or CPUs of that root name."""
    found = defaultdict(set)
    local_slices = (piece for pool in pools for piece in pool.slices if piece.node_local)
    for piece in local_slices:
        for view in piece.devices:
            for root in pcie_roots(view.device):
                if (numa := device_numa_node(view.device, None)) is not None:
                    found[root].add(numa)
    return {root: nodes.pop() for root, nodes in found.items() if len(nodes) == 1}
