"""Cores and their threads."""

from collections.abc import Sequence
from math import ceil

from allocator.analysis.occupancy import NodeView, machine_cpus
from allocator.cpu.views import Pinning
from allocator.model.bitset import members
from allocator.model.cpuset import parse_cpuset
from allocator.model.machine import Cpu, Machine, NumaNode
from dra_web.charts.boxes import Box, Flow, Item, Plan, Tiles
from dra_web.charts.machine_map.patches import Hold, Painter, Patch, Subject, draw_patches, unheld_paint
from dra_web.charts.paints import FREE, GROUP, OFFLINE, PLAIN, RESERVED, inferred
from dra_web.charts.scene import Rect, Scene, text_width
from dra_web.charts.wording import device_state

_THREAD_HEIGHT = 18
_GAP = 4  # Between cores. The threads of one core touch.


class Cores:
    def __init__(self, view: NodeView, machine: Machine, painter: Painter) -> None:
        self._view, self._painter = view, painter
        self._pinning = view.pinning or Pinning()
        self._reserved = parse_cpuset(self._pinning.reserved)
        self._offline = machine.offline_cpus
        highest = max((*machine_cpus(machine), *machine.offline_cpus), default=0)
        self._thread_width = text_width(f"{highest:02}", PLAIN) + 4
        self._holds: dict[int, list[Hold]] = {}
        how = "Pinned (inferred)" if self._pinning.inferred else "Pinned"
        for pinned in self._pinning.containers:
            state = f"{how} for container {pinned.container}" if pinned.container else how
            self._hold(pinned.cpus, Hold((pinned.pod,), state))
        for number, step in painter.steps:
            self._hold(step.cpus, Hold((step.holder,), f"Taken in step {number}", number))

    def _hold(self, cpus: str, hold: Hold) -> None:
        for cpu_id in members(parse_cpuset(cpus)):
            self._holds.setdefault(cpu_id, []).append(hold)

    def grids(self, cpus: Sequence[Cpu]) -> list[Item]:
        """A grid for each kind of core, which on a hybrid chip is more than one."""
        by_core: dict[int, list[Cpu]] = {}
        for cpu in sorted(cpus, key=lambda cpu: (cpu.core, cpu.id)):
            by_core.setdefault(cpu.core, []).append(cpu)
        by_kind: dict[str, list[Plan]] = {}
        for core in by_core.values():
            threads = [(cpu.id, self._patches(cpu.id, _place(cpu))) for cpu in core]
            by_kind.setdefault(core[0].kind, []).append(self._core(threads))
        if "" in by_kind:
            return [Tiles([core for cores in by_kind.values() for core in cores], gap=_GAP)]
        kinds = sorted(by_kind.items(), reverse=True)
        return [Flow([Box(f"{kind.capitalize()} cores", "", GROUP, [Tiles(cores, gap=_GAP)]) for kind, cores in kinds])]

    def loose(self, node: NumaNode) -> Item:
        """For a machine whose files do not say which CPUs share a core."""
        threads = [(cpu_id, self._patches(cpu_id, f"NUMA node {node.id}")) for cpu_id in node.cpus]
        return Tiles([self._core([thread]) for thread in threads], gap=_GAP)

    def offline(self) -> Item:
        tiles = []
        for cpu_id in self._offline:
            patch = self._painter.unheld(Subject(f"CPU {cpu_id}", "", ""), OFFLINE, "Offline")
            tiles.append(self._core([(cpu_id, [patch])]))
        return Tiles(tiles, gap=_GAP)

    def _patches(self, cpu_id: int, where: str) -> list[Patch]:
        holds, what = self._holds.get(cpu_id, []), ""
        paint, state = (RESERVED, "Reserved by kubelet") if self._reserved >> cpu_id & 1 else (FREE, "Not pinned")
        is_inferred = self._pinning.inferred and any(not hold.step for hold in holds)
        if piece := self._view.cpu_devices.get(cpu_id):
            device = piece.devices[0]
            holds, what = self._painter.holds(piece, device) + holds, f"{piece.driver} {piece.name}"
            if paint is FREE:
                paint, state = unheld_paint(device), device_state(device)
        patches = self._painter.whole(Subject(f"CPU {cpu_id}", what, where), holds, paint, state)
        if is_inferred:
            patches[0] = patches[0]._replace(paint=inferred(patches[0].paint))
        return patches

    def _core(self, threads: list[tuple[int, list[Patch]]]) -> Plan:
        columns = 1 if len(threads) <= 2 else 2
        rows = ceil(len(threads) / columns)

        def draw(scene: Scene, rect: Rect) -> None:
            width = rect.width / columns
            for index, (cpu_id, patches) in enumerate(threads):
                row, column = divmod(index, columns)
                cell = Rect(rect.x + column * width, rect.y + row * _THREAD_HEIGHT, width, _THREAD_HEIGHT)
                draw_patches(scene, cell, patches)
                scene.write(str(cpu_id), PLAIN, cell, "center")

        return Plan(columns * self._thread_width, rows * _THREAD_HEIGHT, draw)


def _place(cpu: Cpu) -> str:
    cache = "" if cpu.l3 is None else f", L3 #{cpu.l3}"
    core = f"{cpu.kind} core {cpu.core}".lstrip()
    return f"Socket {cpu.socket}, NUMA node {cpu.numa}{cache}, {core}"
