"""Every node as one cell, grouped by a label and shaded by how full it is."""

from collections.abc import Iterable, Sequence
from math import isqrt
from typing import NamedTuple

from allocator.analysis.device_types.naming import folded
from allocator.analysis.occupancy import Amount, NodeSummary, TypeUsage
from allocator.model.names import natural_order
from dra_web.charts import paints
from dra_web.charts.chart import Chart, Row, Table, figures
from dra_web.charts.paints import NOTE, PLAIN, TITLE, Paint
from dra_web.charts.scene import Cell, Rect, Scene, text_width
from dra_web.charts.wording import byte_size, decimal

_MOST_NAMED = 60  # Nodes whose cells are large enough for a name.
_MOST_GROUPS = 500
_GAP = 2
_HEADING = 18
BANDS = [
    paints.FREE._replace(legend="Idle"),
    paints.ramp(0.1, "Under 25% used"),
    paints.ramp(0.3, "25 to 50%"),
    paints.ramp(0.5, "50 to 75%"),
    paints.ramp(0.72, "Over 75%"),
    paints.ramp(1, "Nothing free"),
]
_ABSENT = Paint("page", "line", legend="Has none")
_CLOSED = paints.TAINTED._replace(legend="Cordoned or not ready")


class FleetNode(NamedTuple):
    name: str
    url: str
    group: str  # The value of the label that nodes are grouped by.
    summary: NodeSummary


class _Tile(NamedTuple):
    name: str
    reading: str
    paint: Paint
    row: int


def fleet_measures(types: Iterable[TypeUsage]) -> list[tuple[str, str]]:
    """The values that `measure` takes, with a label for each."""
    fixed = [("", "Main devices, or else CPU"), ("cpu", "CPU requests"), ("memory", "Memory requests")]
    return fixed + [(f"type:{usage.type}", usage.type) for usage in types]


def fleet_heatmap(nodes: Iterable[FleetNode], measure: str = "") -> Chart:
    table = Table(("Node", "Group", "Devices used", "CPU", "Memory", "State"))
    groups: dict[str, list[_Tile]] = {}
    for node in sorted(nodes, key=lambda node: natural_order(node.name)):
        row = table.add(Row(_facts(node), url=node.url))
        groups.setdefault(node.group, []).append(_Tile(node.name, *reading(node.summary, measure), row))
    names = sorted(groups, key=lambda name: (not name, natural_order(name)))
    blocks = [(name or ("No such label" if len(names) > 1 else ""), groups[name]) for name in names[:_MOST_GROUPS]]
    if rest := [tile for name in names[_MOST_GROUPS:] for tile in groups[name]]:
        blocks.append(("Other groups", rest))
    drawn, used = figures(lambda width: _draw(blocks, len(table.rows), width), table)
    return Chart("fleet", "Fleet", drawn, table, BANDS + [paint for paint in (_ABSENT, _CLOSED) if paint in used])


def _facts(node: FleetNode) -> tuple[str, ...]:
    summary = node.summary
    cpu, memory = summary.cpu, summary.memory
    return (
        node.name,
        node.group,
        "\n".join(f"{decimal(usage.used)} / {usage.total} {usage.type}" for usage in summary.types),
        f"{decimal(cpu.used / 1000)} / {decimal(cpu.total / 1000)} requested" if cpu.total else "",
        f"{byte_size(memory.used)} / {byte_size(memory.total)} requested" if memory.total else "",
        "" if summary.schedulable else _CLOSED.legend,
    )


def reading(summary: NodeSummary, measure: str) -> tuple[str, Paint]:
    """What is still free, in words and as a shade."""
    if measure in ("cpu", "memory") or not (measure or summary.types):
        amount: Amount = summary.memory if measure == "memory" else summary.cpu
        free, total = max(0.0, amount.total - amount.used), amount.total
        words = f"{byte_size(free)} free" if measure == "memory" else f"{decimal(free / 1000)} CPUs free"
    else:
        wanted = folded(measure.removeprefix("type:"))
        chosen = [
            u for u in summary.types if (folded(u.type) == wanted if measure else u.kind == summary.types[0].kind)
        ]
        free, total = sum(usage.free for usage in chosen), sum(usage.total for usage in chosen)
        noun = {"gpu": " GPUs", "nic": " NICs", "cpu": " CPUs"}.get(chosen[0].kind, "") if chosen else ""
        words = f"{decimal(free)} of {total:,}{noun} free"
    if not summary.schedulable:
        return "Takes no pods", _CLOSED
    if not total:
        return "None", _ABSENT
    return words, BANDS[0 if free >= total else -1 if free < 1e-6 else 1 + int(4 * (1 - free / total))]


def _draw(blocks: Sequence[tuple[str, list[_Tile]]], count: int, width: int) -> Scene:
    """Groups flow like words, on one lattice. Each is as many rows high as a typical group needs to be compact."""
    is_named = count <= _MOST_NAMED
    across, down = (
        (min(158, width // 2), 47) if is_named else (side := 22 if count <= 400 else 14 if count <= 2000 else 11, side)
    )
    most = max(1, width // across)
    typical = sorted(len(tiles) for _, tiles in blocks)[len(blocks) // 2] if blocks else 1
    rows = 1 if is_named or len(blocks) == 1 else max(1, isqrt(typical // 4))
    scene = Scene(lattice_gap=_GAP)
    x = y = bottom = 0
    for name, tiles in blocks:
        columns = min(most, -(-len(tiles) // rows))
        span = min(most, max(columns, -(-int(min(text_width(name, NOTE) + 4, 150)) // across))) * across
        if x and x + span > width:
            x, y = 0, bottom + 6
        top = y + (_HEADING if name else 0)
        scene.write(name, NOTE, Rect(x, y, span - _GAP, _HEADING))
        for index, tile in enumerate(tiles):
            rect = Rect(x + index % columns * across, top + index // columns * down, across - _GAP, down - _GAP)
            if is_named:
                _draw_named(scene, rect, tile)
            else:
                scene.cells.append(Cell(rect, tile.paint, tile.row))
        bottom = max(bottom, top + -(-len(tiles) // columns) * down)
        scene.width = max(scene.width, x + span - _GAP)
        x += span + (16 if is_named else across)
    scene.height = bottom
    return scene


def _draw_named(scene: Scene, rect: Rect, tile: _Tile) -> None:
    scene.cells.append(Cell(rect._replace(width=rect.width - 3, height=rect.height - 3), tile.paint, tile.row))
    colour = "on-accent" if tile.paint in BANDS[-2:] else "text"
    line = Rect(rect.x + 8, rect.y + 5, rect.width - 16, 16)
    scene.write(tile.name, TITLE._replace(colour=colour), line)
    scene.write(tile.reading, PLAIN._replace(colour=colour), line._replace(y=line.y + 16))
