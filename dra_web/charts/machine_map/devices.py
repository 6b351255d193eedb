"""GPUs, NICs and other devices as tiles."""

import re
from collections.abc import Sequence

from allocator.analysis.device_types import Hardware
from allocator.analysis.device_types.naming import own_attribute
from allocator.analysis.occupancy import Attached, NodeView
from allocator.model.names import natural_order
from allocator.model.wording import counted
from dra_web.charts.boxes import Box, Flow, Item, Plan, Tiles
from dra_web.charts.machine_map import meters
from dra_web.charts.machine_map.patches import Hold, Painter, Patch, Subject, draw_patches
from dra_web.charts.paints import CARD, FREE, GROUP, NOTE, PLAIN, TITLE, UNTRACKED
from dra_web.charts.scene import Rect, Scene, shortened, text_width
from dra_web.charts.wording import KIND_NOUNS

_MOST_TILES = 16  # Of one type in one place. More become small cells, and more again a single bar.
_MOST_CELLS = 256
_LINE = 15
_INSET = 6


class Devices:
    def __init__(self, view: NodeView, painter: Painter) -> None:
        self._view, self._painter = view, painter
        roots = [item.pcie_root for item in view.attached if item.pcie_root]
        self._shows_roots = 1 < len(set(roots)) < len(roots)  # Otherwise the boxes would group nothing.

    def items(self, attached: Sequence[Attached]) -> list[Item]:
        by_root: dict[str, list[Attached]] = {}
        for item in attached:
            by_root.setdefault(item.pcie_root if self._shows_roots else "", []).append(item)
        loose = self._grids(by_root.pop("", []))
        boxes = [
            Box(f"PCIe {root.removeprefix('pci')}", "", GROUP, self._grids(by_root[root])) for root in sorted(by_root)
        ]
        return [*([Flow(boxes)] if boxes else []), *loose]

    def _grids(self, attached: Sequence[Attached]) -> list[Item]:
        plain: dict[str, list[Attached]] = {}
        cards = []
        for item in sorted(attached, key=_order):
            subject = _subject(item)
            if item.hardware and (found := self._meters(subject, item.hardware)):
                cards.append(_card_tile(subject, found))
            else:
                plain.setdefault(subject.what or _kind(item), []).append(item)
        tiles = [self._tile(item) for alike in plain.values() if len(alike) <= _MOST_TILES for item in alike]
        crowds = [self._crowd(name, alike) for name, alike in plain.items() if len(alike) > _MOST_TILES]
        return [*(Tiles(plans, growth=3.4) for plans in (cards, tiles) if plans), *crowds]

    def _meters(self, subject: Subject, piece: Hardware) -> list[meters.Meter]:
        """The bars of a card that is shared or partitioned. A device that is taken whole has none."""
        if piece.card:
            return meters.card_meters(self._painter, subject, piece.card)
        if piece.resources:
            return meters.plugin_meters(self._painter, subject, piece, self._view.node, self._view.holders)
        if len(piece.devices) > 1:
            return [meters.partition_meter(self._painter, subject, piece)]
        if piece.devices[0].device.allow_multiple_allocations:
            return meters.capacity_meters(self._painter, subject, piece)
        return []

    def _patches(self, item: Attached) -> list[Patch]:
        if item.hardware and item.hardware.devices:
            return self._painter.device(_subject(item), item.hardware, item.hardware.devices[0])
        if item.plugin:
            holds = [Hold((item.plugin.pod,), "Allocated by kubelet")] if item.plugin.pod else []
            return self._painter.whole(_subject(item), holds, FREE, "Free")
        if item.one_of:
            return [self._share_of_use(_subject(item), item.one_of.resources[0])]
        patch = self._painter.unheld(_subject(item), UNTRACKED, "No DRA driver publishes it, so its use is not known")
        return [patch._replace(text=item.address)]

    def _share_of_use(self, subject: Subject, resource: str) -> Patch:
        """The API says how many of a device plugin's cards each pod has, but not which."""
        requests = {pod.name: count for pod in self._view.holders if (count := pod.requests.get(resource))}
        if not requests:
            return self._painter.unheld(subject, FREE, f"Free, as {resource}")
        offered = self._view.node.status.capacity.get(resource) or self._view.node.allocatable[resource]
        used = sum(requests.values())
        reading = f"{used} of {offered.value} in use"
        patch = self._painter.held(subject, Hold(tuple(requests), f"{resource}: {reading}; the API does not say which"))
        return patch if used >= offered.value else patch._replace(paint=UNTRACKED, sharers=(), text=reading)

    def _tile(self, item: Attached) -> Plan:
        """The name and kind, then the model and the holder or state, each on a line if it is known."""
        subject, patches = _subject(item), self._patches(item)
        lines = 1 + bool(subject.what) + any(patch.text for patch in patches)

        def draw(scene: Scene, rect: Rect) -> None:
            draw_patches(scene, rect, patches)
            line = Rect(rect.x + _INSET, rect.y + 3, rect.width - 2 * _INSET, _LINE)
            scene.heading(subject.name, _kind(item), (TITLE, PLAIN), line)
            scene.write(_model(subject.what, line.width), PLAIN, line._replace(y=line.y + _LINE))
            for patch in patches:
                scene.write(patch.text, PLAIN, line._replace(y=line.y + (lines - 1) * _LINE), steps=patch.steps)

        model_width = text_width(_product(subject.what), PLAIN) + 2 * _INSET + 1
        return Plan(min(264, max(132, model_width)), lines * _LINE + 6, draw)

    def _crowd(self, name: str, alike: list[Attached]) -> Item:
        pieces = [item.hardware for item in alike if item.hardware and item.hardware.devices]
        if len(pieces) > _MOST_CELLS:
            subject = Subject(counted(len(pieces), "device"), name, "")
            return Tiles([_card_tile(subject, [meters.crowd_meter(self._painter, subject, pieces)])], growth=9)
        content = Tiles([_small_cell(self._patches(item)) for item in alike], gap=3, growth=1.3)
        return Box(name, counted(len(alike), "device"), GROUP, [content])


def _small_cell(patches: list[Patch]) -> Plan:
    return Plan(15, 15, lambda scene, rect: draw_patches(scene, rect, patches))


def _card_tile(subject: Subject, bars: list[meters.Meter]) -> Plan:
    heights = [_LINE + 11 if meter.name else 27 for meter in bars]

    def draw(scene: Scene, rect: Rect) -> None:
        scene.boxes.append((rect, CARD))
        line = Rect(rect.x + _INSET, rect.y + 4, rect.width - 2 * _INSET, _LINE)
        model = _model(subject.what, line.width - text_width(subject.name, TITLE) - 7)
        scene.heading(subject.name, model, (TITLE, NOTE), line)
        y = line.y + _LINE + 2
        for meter, height in zip(bars, heights, strict=True):
            if meter.name:
                taken = scene.write(meter.name, NOTE, line._replace(y=y, width=line.width / 2)) + 6
                for reading, steps in meter.readings:
                    scene.write(reading, PLAIN, Rect(line.x + taken, y, line.width - taken, _LINE), "left", steps)
                draw_patches(scene, line._replace(y=y + _LINE, height=9), meter.patches)
            else:
                draw_patches(scene, line._replace(y=y + 1, height=24), meter.patches, labelled=True)
            y += height

    return Plan(226, _LINE + 10 + sum(heights), draw)


def _product(model: str) -> str:
    """PCI names give the chip and then, in brackets, the product."""
    bracketed = re.search(r"\[([^]]+)\]$", model)
    return bracketed[1] if bracketed else model.removeprefix("NVIDIA").lstrip(" -")


def _model(name: str, room: float) -> str:
    return name if text_width(name, PLAIN) <= room else shortened(_product(name), PLAIN, room, tail=0)


def _subject(item: Attached) -> Subject:
    numa = "" if item.numa is None else f"NUMA node {item.numa}"
    where = ", ".join(filter(None, (numa, item.pcie_root and f"root {item.pcie_root}", item.address)))
    if item.hardware:
        return Subject(_name(item.hardware), item.hardware.type, where)
    if item.plugin:
        return Subject(item.plugin.id, item.plugin.resource, where)
    assert item.pci
    ids = item.pci.vendor_id.strip("0") and f"PCI id {item.pci.vendor_id}:{item.pci.device_id}"
    return Subject(item.pci.name, item.pci.model or ids, where)


def _kind(item: Attached) -> str:
    described = item.hardware or item.pci
    return KIND_NOUNS.get(described.kind, "") if described else ""


def _name(piece: Hardware) -> str:
    if piece.card:
        return f"card {piece.card.index}"
    interface = own_attribute(piece.driver, piece.devices[0].device, "ifName") if piece.devices else None
    name = piece.name.removesuffix("-counter-set")
    return str(interface or (name.partition("-mig-")[0] if len(piece.devices) > 1 else name))


def _order(item: Attached) -> tuple[bool, bool, list[tuple[str, int]]]:
    """GPUs first, then by name with its numbers by value."""
    return _kind(item) != "GPU", not item.hardware, natural_order(_subject(item).name)
