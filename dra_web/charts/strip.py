"""A node's pools and slices in the order that the scheduler tries them, with a cell for each device."""

from collections.abc import Callable, Mapping, Sequence
from math import ceil
from typing import NamedTuple

from allocator.analysis.occupancy import NodeView
from allocator.analysis.ordering.trace import Mark
from allocator.dra.inventory import DeviceView, PoolView, SliceView
from allocator.model.names import natural_order
from allocator.model.quantity import Quantity
from allocator.model.slices import Device
from allocator.model.wording import counted
from dra_web.charts import paints
from dra_web.charts.chart import Chart, Row, Table, figures
from dra_web.charts.paints import NOTE, PLAIN, TITLE, HolderPaints, Paint
from dra_web.charts.scene import Cell, Rect, Scene, text_width
from dra_web.charts.wording import device_holders, device_state

_GAP = 3
_LINE = 19
_BAR = 48
_MOST_NAMED = 600  # Devices on a node, and lines in a slice, up to which cells are wide enough for names.
_MOST_NAMED_LINES = 5
_MISSING = paints.FREE._replace(legend="Not set")


class _Entry(NamedTuple):
    name: str
    paint: Paint
    row: int
    mark: Mark | None


def colour_choices(view: NodeView) -> list[str]:
    """The attributes and capacities that the strip can be coloured by."""
    return sorted({name for device in _devices(view) for name in (*device.attributes, *device.capacity)})


def slice_strip(view: NodeView, colour_by: str = "", marks: Mapping[tuple[str, str, str], Mark] | None = None) -> Chart:
    """Coloured by state and holder unless an attribute is named. Marks are keyed by driver, pool and device."""
    extra = ([colour_by] if colour_by else []) + (["Verdict"] if marks else [])
    table = Table(["Device", "Tried", "Slice", "State", "Holder", *extra])
    paint_of, legend = _by_value(view, colour_by) if colour_by else (_by_state(view), [])

    def entry(pool: PoolView, piece: SliceView, device: DeviceView) -> _Entry:
        holders, name = device_holders(device), device.device.name
        values = [name, f"#{len(table.rows) + 1}", piece.name, device_state(device), ", ".join(holders)]
        if colour_by:
            values.append(str(_value(device.device, colour_by) or ""))
        if mark := marks.get((pool.driver, pool.name, name)) if marks else None:
            values.append(": ".join(filter(None, ("Taken" if mark.taken else "Passed over", mark.why))))
        return _Entry(name, paint_of(device), table.add(Row(values, holders)), mark)

    entries = {
        piece.name: [entry(pool, piece, device) for device in piece.devices]
        for pool in view.pools
        for piece in pool.slices
    }
    drawn, states = figures(lambda width: _draw(view.pools, entries, width), table)
    note = "● taken · ○ or struck through: passed over" if marks else ""
    return Chart("slices", f"Slice order of {view.node.name}", drawn, table, legend or states, mark_legend=note)


def _draw(pools: Sequence[PoolView], entries: Mapping[str, list[_Entry]], width: int) -> Scene:
    """`entries` has the devices of each slice, by its name."""
    columns = 64 if width > 700 else 32
    pitch = min(20, width // columns)
    scene, y = Scene(columns * pitch - _GAP, lattice_gap=_GAP), 0.0
    is_small = sum(map(len, entries.values())) <= _MOST_NAMED
    for number, pool in enumerate(pools, 1):
        y = _heading(scene, f"{number}. {pool.driver} / {pool.name}", _pool_note(pool), y)
        for piece in pool.slices:
            devices = entries[piece.name]
            _slice_heading(scene, piece, y)
            needed = max((text_width(entry.name, PLAIN) + (24 if entry.mark else 8) for entry in devices), default=1)
            across = int(scene.width // max(needed + _GAP, 64))
            if is_small and across and len(devices) <= _MOST_NAMED_LINES * across:
                y = _cells(scene, devices, Rect(0, y + _LINE, scene.width // across, 25), named=True)
            else:
                y = _cells(scene, devices, Rect(0, y + _LINE, pitch, pitch), named=False)
        y += 12
    scene.height = max(0, y - 16)
    return scene


def _slice_heading(scene: Scene, piece: SliceView, y: float) -> None:
    """With a bar for how full it is against the API's limit."""
    count, bar = len(piece.devices), Rect(scene.width - _BAR, y + _LINE / 2 - 2, _BAR, 3)
    if not count:
        scene.heading(piece.name, "no devices", (NOTE, NOTE), Rect(0, y, scene.width, _LINE))
        return
    scene.heading(
        piece.name, f"{count} / {piece.limit} devices", (NOTE, PLAIN), Rect(0, y, scene.width - _BAR - 8, _LINE)
    )
    scene.boxes.append((bar, paints.TRACK))
    scene.boxes.append((bar._replace(width=_BAR * min(1, count / piece.limit)), paints.FILL))


def _cells(scene: Scene, devices: list[_Entry], first: Rect, *, named: bool) -> float:
    """In lines, on a lattice of rectangles like the first. Returns where they end."""
    columns = int((scene.width + _GAP) // first.width)
    for index, (name, paint, row, mark) in enumerate(devices):
        line, column = divmod(index, columns)
        rect = Rect(column * first.width, first.y + line * first.height, first.width - _GAP, first.height - _GAP)
        scene.cells.append(Cell(rect, paint, row))
        if mark and not (mark.taken or named):
            scene.struck.append(rect)
        elif mark:
            scene.marks.append((rect._replace(width=rect.height), "circle" if mark.taken else "circle-open"))
        if named:
            inset = 16 if mark else 0
            scene.write(name, PLAIN, rect._replace(x=rect.x + inset, width=rect.width - inset), "center")
    return first.y + ceil(len(devices) / columns) * first.height + 3


def _heading(scene: Scene, title: str, note: str, y: float) -> float:
    """On one line where there is room. Returns where it ends."""
    line = Rect(0, y, scene.width, _LINE)
    if scene.width > 700:
        scene.heading(title, note, (TITLE, PLAIN), line)
        return y + _LINE
    scene.write(title, TITLE, line)
    scene.write(note, PLAIN, line._replace(y=y + _LINE))
    return y + 2 * _LINE


def _pool_note(pool: PoolView) -> str:
    slices = counted(pool.expected_slices, "slice")
    if pool.status == "incomplete":
        slices = f"{len(pool.slices)} of {slices}"
    return f"generation {pool.generation} · {slices} · {pool.status}"


def _by_state(view: NodeView) -> Callable[[DeviceView], Paint]:
    by_holder = HolderPaints(view.holders)

    def paint(device: DeviceView) -> Paint:
        holders = device_holders(device)
        return by_holder[holders[0]] if holders else paints.STATES.get(device.state, paints.FREE)

    return paint


def _by_value(view: NodeView, name: str) -> tuple[Callable[[DeviceView], Paint], list[Paint]]:
    """A colour for each of a few values, or else shades in their order."""
    found = {_value(device, name) for device in _devices(view)}
    amounts = sorted(value for value in found if isinstance(value, Quantity))
    values = [*amounts, *sorted((value for value in found if isinstance(value, str)), key=natural_order)]
    if len(values) <= paints.SERIES:
        legend = shades = [paints.series(index, str(value)) for index, value in enumerate(values)]
    else:
        shades = [paints.ramp(index / (len(values) - 1), str(value)) for index, value in enumerate(values)]
        legend = [shades[0], shades[len(shades) // 2], shades[-1]]
    by_value: dict[object, Paint] = dict(zip(values, shades, strict=True))
    missing = [_MISSING] if None in found else []
    return lambda device: by_value.get(_value(device.device, name), _MISSING), legend + missing


def _value(device: Device, name: str) -> Quantity | str | None:
    if name in device.attributes:
        return str(device.attributes[name])
    return device.capacity[name].value if name in device.capacity else None


def _devices(view: NodeView) -> list[Device]:
    return [device.device for pool in view.pools for piece in pool.slices for device in piece.devices]
