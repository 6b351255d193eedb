"""The nesting of sockets, NUMA nodes and caches, worked out from which CPUs each holds."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from allocator.analysis.occupancy import Attached, NodeView
from allocator.model.machine import Cpu, Machine
from allocator.model.wording import byte_size, counted
from dra_web.charts.boxes import Box, Flow, Item, Stack
from dra_web.charts.machine_map.cpus import Cores
from dra_web.charts.machine_map.devices import Devices
from dra_web.charts.machine_map.patches import Painter
from dra_web.charts.paints import GROUP, NUMA, NUMA_BAND, SOCKET, TRAY

Level = Literal["socket", "numa", "l3"]
_LEVELS: tuple[Level, ...] = ("socket", "numa", "l3")  # Outermost first, where two hold the same CPUs.
_TITLES = {"socket": "Socket ", "numa": "NUMA node ", "l3": "L3 #"}


class MachineBoxes:
    def __init__(self, view: NodeView, painter: Painter) -> None:
        self._view = view
        self._machine = machine = view.facts.machine or Machine()
        self._cores, self._devices = Cores(view, machine, painter), Devices(view, painter)
        self._memory = {node.id: node.memory_bytes for node in machine.numa_nodes}
        self._sizes = Counter((level, getattr(cpu, level)) for cpu in machine.cpus for level in _LEVELS)
        self._undrawn: dict[int | None, list[Attached]] = {}
        for item in view.attached:
            self._undrawn.setdefault(item.numa, []).append(item)

    def build(self) -> Item:
        machine = self._machine
        sections = self._nested(machine.cpus, _LEVELS) if machine.cpus else []
        with_cpus = {cpu.numa for cpu in machine.cpus}
        others = sorted(numa for numa in {*self._memory, *self._undrawn} - with_cpus if numa is not None)
        boxes = [self._coreless_box(numa) for numa in others]
        for alike in ([box for box in boxes if box.content], [box for box in boxes if not box.content]):
            if alike:  # Apart, so that a band of bare memory is not stretched to the height of a full box.
                sections.append(Flow(alike))
        trays: list[Item] = []
        if unplaced := self._undrawn.get(None):
            trays.append(Box("Devices", "NUMA node not known", TRAY, self._devices.items(unplaced)))
        if self._view.shared:
            shared = self._devices.items([Attached(piece) for piece in self._view.shared])
            trays.append(Box("Shared devices", "other nodes reach them too", TRAY, shared))
        if machine.offline_cpus:
            trays.append(Box("Offline", counted(len(machine.offline_cpus), "CPU"), TRAY, [self._cores.offline()]))
        return Stack(sections + trays)

    def _nested(self, cpus: Sequence[Cpu], levels: Sequence[Level]) -> list[Item]:
        """The level that cuts these CPUs into the fewest parts goes outside."""
        cuts = {level: _cut(cpus, level) for level in levels}
        cuts = {level: parts for level, parts in cuts.items() if parts}
        if not cuts:
            return self._cores.grids(cpus)
        level = min(cuts, key=lambda level: len(cuts[level]))
        inner = [other for other in cuts if other != level]
        return [Flow([self._box(level, number, part, inner) for number, part in sorted(cuts[level].items())])]

    def _box(self, level: Level, number: int, cpus: list[Cpu], inner: list[Level]) -> Box:
        notes = []
        caches = _cut(cpus, "l3") if "l3" in inner else {}
        # A cache that holds just what this box does is a note on it, and saves a frame.
        if len(caches) == 1 and not (level == "socket" and "numa" in inner and len(_cut(cpus, "numa")) == 1):
            notes.append(f"L3 #{cpus[0].l3}{self._part('l3', next(iter(caches)), cpus)}")
            inner = [other for other in inner if other != "l3"]
        content, part = self._nested(cpus, inner), self._part(level, number, cpus)
        if level == "numa":
            return self._numa_box(number, part, notes, content)
        if level == "socket":
            notes.insert(0, counted(len({cpu.core for cpu in cpus}), "core"))
        paint = SOCKET if level == "socket" else GROUP
        return Box(f"{_TITLES[level]}{number}{part}", " · ".join(notes), paint, content)

    def _coreless_box(self, number: int) -> Box:
        """A NUMA node that has no CPUs, or whose cores are not known."""
        node = next((node for node in self._machine.numa_nodes if node.id == number), None)
        if node and node.cpus and not self._machine.cpus:
            return self._numa_box(number, "", [], [self._cores.loose(node)])
        knows_cpus = self._machine.cpus or any(other.cpus for other in self._machine.numa_nodes)
        return self._numa_box(number, "", ["no CPUs"] if node and knows_cpus else [], [])

    def _numa_box(self, number: int, part: str, notes: list[str], content: list[Item]) -> Box:
        """A node that is drawn in parts has its memory and devices in the first."""
        if memory := self._memory.pop(number, None):
            notes = [byte_size(memory), *notes]
        content = content + self._devices.items(self._undrawn.pop(number, []))
        return Box(f"{_TITLES['numa']}{number}{part}", " · ".join(notes), NUMA, content, NUMA_BAND)

    def _part(self, level: Level, number: int, cpus: list[Cpu]) -> str:
        return " (part)" if len(cpus) < self._sizes[level, number] else ""


def _cut(cpus: Sequence[Cpu], level: Level) -> dict[int, list[Cpu]]:
    """The CPUs by their number at that level, or nothing if one of them has no such level."""
    parts: dict[int, list[Cpu]] = {}
    for cpu in cpus:
        if (number := getattr(cpu, level)) is None:
            return {}
        parts.setdefault(number, []).append(cpu)
    return parts
