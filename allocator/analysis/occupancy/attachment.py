"""Where in a machine each piece of hardware is attached."""

import re
from collections.abc import Iterable, Sequence

from allocator.analysis.device_types import Hardware
from allocator.dra.inventory import PoolView
from allocator.model.base import Value
from allocator.model.facts import NodeFacts, PluginDevice
from allocator.model.locality import device_numa_node, pci_address, pcie_roots, same_address
from allocator.model.machine import PciDevice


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
    machine = facts.machine
    listed = list(machine.devices) if machine else []
    numa_by_root = _numa_by_root(pools)
    attached = []
    for piece in hardware:
        if cards := _plugins_cards(piece, listed, facts):
            attached += [_listed(pci, piece) for pci in cards]
            listed = [pci for pci in listed if pci not in cards]
            continue
        device = piece.devices[0].device if piece.devices else None
        address = pci_address(device) if device else ""
        pci = next((pci for pci in listed if _is_same(piece, address, pci)), None)
        roots = pcie_roots(device) if device and piece.kind != "cpu" else []
        root = roots[0] if roots else pci.pcie_root.lower() if pci else ""
        known = (
            device_numa_node(device, machine) if device else None,
            pci.numa if pci else None,
            piece.card.numa if piece.card and piece.card.numa >= 0 else None,
            numa_by_root.get(root),
        )
        numa = next((numa for numa in known if numa is not None), None)
        attached.append(Attached(piece, pci, numa, root, address or (pci.address if pci else "")))
    attached += [_listed(pci) for pci in _others(listed, attached)]
    return attached + [
        Attached(None, numa=plugin.numa[0] if len(plugin.numa) == 1 else None, plugin=plugin)
        for plugin in facts.plugin_devices
    ]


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
    """Those that are surely not drawn already. Without an address on both sides, any two might be one card."""
    matched = {item.pci for item in attached}
    loose = {(item.hardware.kind, bool(item.address)) for item in attached if item.hardware and not item.pci}
    return [
        pci
        for pci in listed
        if pci not in matched and (pci.kind, False) not in loose and (pci.address or (pci.kind, True) not in loose)
    ]


def _numa_by_root(pools: Iterable[PoolView]) -> dict[str, int]:
    """A GPU that names only its PCIe root is on the NUMA node that the NICs or CPUs of that root name."""
    found: dict[str, set[int]] = {}
    for device in (
        view.device for pool in pools for piece in pool.slices if piece.node_local for view in piece.devices
    ):
        if (roots := pcie_roots(device)) and (numa := device_numa_node(device, None)) is not None:
            for root in roots:
                found.setdefault(root, set()).add(numa)
    return {root: nodes.pop() for root, nodes in found.items() if len(nodes) == 1}
