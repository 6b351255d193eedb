"""A cluster as equal cells, each shaded by how full it is: one for each node, or for each group of nodes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import ceil, isqrt
from statistics import median_high
from typing import NamedTuple

from allocator.analysis.device_types.naming import folded
from allocator.analysis.occupancy import NodeSummary, TypeUsage
from allocator.model.names import natural_order
from allocator.model.wording import byte_size
from dra_web.charts import paints
from dra_web.charts.chart import PAGE_WIDTHS, Chart, Row, Table, figures
from dra_web.charts.paints import NOTE, PLAIN, TITLE, Paint
from dra_web.charts.scene import Cell, Rect, Scene, text_width
from dra_web.charts.wording import KIND_NOUNS, decimal

UNLABELLED = "No such label"
_MOST_CARDS = 60  # Cells that are large enough for a name and what is free.
_HEADING = 20
_WIDEST_HEADING = 150
_TYPE = "type:"
_OMITTED_WHEN_BRIEF = re.compile(" of [0-9,]+| free")
_FONTS = {colour: (TITLE._replace(colour=colour), PLAIN._replace(colour=colour)) for colour in ("text", "on-accent")}

_IDLE = paints.FREE._replace(legend="Idle")
_QUARTERS = [
    paints.ramp(index / 3, legend)
    for index, legend in enumerate(("Under 25% used", "25 to 50%", "50 to 75%", "Over 75%"))
]
_FULL = paints.FILL._replace(legend="Nothing free")
BANDS = [_IDLE, *_QUARTERS, _FULL]
_ABSENT = Paint("page", "line", legend="Has none")
_CLOSED = paints.TAINTED._replace(legend="Cordoned or not ready")
_FREE_COLUMNS = ("Free devices", "Free CPUs", "Free memory")


class FleetNode(NamedTuple):
    name: str
    url: str
    group: str  # The value of the label that nodes are grouped by.
    summary: NodeSummary


class FleetGroup(NamedTuple):
    name: str
    url: str
    nodes: int
    summary: NodeSummary  # Of all its nodes.


class _Tile(NamedTuple):
    name: str
    reading: str
    paint: Paint
    row: int


class _Lattice(NamedTuple):
    """The distance from one cell to the next, and what each has room for."""

    across: float
    down: float
    gap: int
    lines: int  # Of text: none, or the name and what is free on one or two.


def fleet_measures(types: Iterable[TypeUsage]) -> list[tuple[str, str]]:
    """The values that `measure` takes, with a label for each."""
    fixed = [("", "Devices (CPU on nodes with none)"), ("cpu", "CPU requests"), ("memory", "Memory requests")]
    return fixed + [(_TYPE + usage.type, usage.type) for usage in types]


def fleet_heatmap(nodes: Iterable[FleetNode], measure: str = "") -> Chart:
    """A cell for each node, under the name of its group."""
    table = Table(("Node", "Group", *_FREE_COLUMNS, "State"))
    tiles_of = defaultdict(list)
    for name, url, group, summary in sorted(nodes, key=lambda node: natural_order(node.name)):
        state = "" if summary.schedulable else _CLOSED.legend
        row = table.add(Row((name, group, *_free_amounts(summary), state), url=url))
        tiles_of[group].append(_Tile(name, *reading(summary, measure), row))
    unlabelled = UNLABELLED if len(tiles_of) > 1 else ""
    blocks = [(group or unlabelled, tiles_of[group]) for group in in_group_order(tiles_of)]
    return _chart(blocks, table, always_named=False)


def groups_heatmap(groups: Iterable[FleetGroup], measure: str = "") -> Chart:
    """A named cell for each group, for a fleet that is too large to show node by node."""
    table = Table(("Group", "Nodes", *_FREE_COLUMNS))
    tiles = []
    for name, url, nodes, summary in groups:
        row = table.add(Row((name, f"{nodes:,}", *_free_amounts(summary)), url=url))
        tiles.append(_Tile(name, *reading(summary, measure), row))
    return _chart([("", tiles)], table, always_named=True)


def in_group_order(groups: Iterable[str]) -> list[str]:
    """rack-2 before rack-10, and the nodes without the label last."""
    return sorted(groups, key=lambda group: (not group, natural_order(group)))


def reading(summary: NodeSummary, measure: str) -> tuple[str, Paint]:
    """What is still free of the measure, in words and as a shade."""
    if not summary.schedulable:
        return "Takes no pods", _CLOSED
    free, total, words = _measured(summary, measure)
    if not total:
        return ("Has none" if measure.startswith(_TYPE) else "Size not known"), _ABSENT
    if free >= total:
        return words, _IDLE
    return words, _FULL if free < 1e-6 else _QUARTERS[int(4 * (1 - free / total))]


def _measured(summary: NodeSummary, measure: str) -> tuple[float, float, str]:
    """What is free, the total, and the same in words."""
    if measure == "memory":
        return summary.memory.free, summary.memory.total, f"{byte_size(summary.memory.free)} free"
    if measure == "cpu" or not (measure or summary.types):
        return summary.cpu.free, summary.cpu.total, f"{decimal(summary.cpu.free / 1000)} CPUs free"
    if measure:
        wanted = folded(measure.removeprefix(_TYPE))
        usages = [usage for usage in summary.types if folded(usage.type) == wanted]
    else:
        usages = [usage for usage in summary.types if usage.kind == summary.types[0].kind]
    free, total = sum(usage.free for usage in usages), sum(usage.total for usage in usages)
    noun = f" {KIND_NOUNS[usages[0].kind]}s" if usages and usages[0].kind in KIND_NOUNS else ""
    return free, total, f"{decimal(free)} of {total:,}{noun} free"


def _free_amounts(summary: NodeSummary) -> tuple[str, str, str]:
    cpu, memory = summary.cpu, summary.memory
    return (
        "\n".join(f"{decimal(usage.free)} of {usage.total:,} {usage.type}" for usage in summary.types),
        f"{decimal(cpu.free / 1000)} of {decimal(cpu.total / 1000)}" if cpu.total else "",
        f"{byte_size(memory.free)} of {byte_size(memory.total)}" if memory.total else "",
    )


def _chart(blocks: Sequence[tuple[str, list[_Tile]]], table: Table, *, always_named: bool) -> Chart:
    def draw(width: int) -> Scene:
        return _draw(blocks, _lattice(len(table.rows), width, always_named=always_named), width)

    drawn, used = figures(draw, table, PAGE_WIDTHS)
    return Chart("fleet", "Fleet", drawn, table, BANDS + [paint for paint in (_ABSENT, _CLOSED) if paint in used])


def _lattice(count: int, width: int, *, always_named: bool) -> _Lattice:
    """Cells with text are stretched to fill the width."""
    if count <= _MOST_CARDS:
        return _Lattice(width // (width // 146), 48, 6, lines=2)
    if always_named:
        return _Lattice(width // (width // 144), 26, 3, lines=1)
    side = 22 if count <= 400 else 16
    return _Lattice(side, side, 2, lines=0)


def _draw(blocks: Sequence[tuple[str, list[_Tile]]], lattice: _Lattice, width: int) -> Scene:
    """Blocks flow like words. Those of small cells are as many rows high as a typical one needs to be compact."""
    across, down, gap, lines = lattice
    most_columns = int(width // across)
    rows = 1
    if not lines and len(blocks) > 1:
        rows = max(1, isqrt(median_high(len(tiles) for _, tiles in blocks) // 4))
    scene = Scene()
    x = y = 0.0
    for name, tiles in blocks:
        columns = min(most_columns, ceil(len(tiles) / rows))
        heading_columns = 1 if lines else ceil(min(text_width(name, NOTE) + 4, _WIDEST_HEADING) / across)
        span = min(most_columns, max(columns, heading_columns)) * across - gap
        if x and x + span > width:
            x, y = 0, scene.height + gap + 4
        top = y + _HEADING if name else y
        if name:
            _draw_heading(scene, name, Rect(x, y, span, _HEADING), has_rule=bool(lines))
        for index, tile in enumerate(tiles):
            line, column = divmod(index, columns)
            _draw_tile(scene, tile, Rect(x + column * across, top + line * down, across - gap, down - gap), lines)
        scene.width = max(scene.width, x + span)
        scene.height = max(scene.height, top + ceil(len(tiles) / columns) * down - gap)
        x += span + gap + (0 if lines else across)
    return scene


def _draw_heading(scene: Scene, name: str, line: Rect, *, has_rule: bool) -> None:
    """The rule shows how far a block reaches where no space parts it from the next."""
    taken = scene.write(name, NOTE, line) + 2
    if has_rule and taken < line.width:
        scene.boxes.append((Rect(line.x + taken, line.y + line.height / 2, line.width - taken, 0.1), paints.RULE))


def _draw_tile(scene: Scene, tile: _Tile, rect: Rect, lines: int) -> None:
    scene.cells.append(Cell(rect, tile.paint, tile.row))
    if not lines:
        return
    title, plain = _FONTS[paints.text_colour(tile.paint)]
    line = Rect(rect.x + 7, rect.y + 4, rect.width - 13, 16)
    if lines == 1:
        scene.heading(tile.name, _OMITTED_WHEN_BRIEF.sub("", tile.reading), (plain, plain), line)
    else:
        scene.write(tile.name, title, line)
        scene.write(tile.reading, plain, Rect(line.x, line.y + 17, line.width, line.height))
