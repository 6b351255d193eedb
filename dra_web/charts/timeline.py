"""Use over time: a panel for each device type, from zero to the most that the cluster had of it."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from math import ceil
from typing import NamedTuple

from allocator.analysis.occupancy import TypeUsage
from dra_web.charts.chart import Chart, Row, Table, figures
from dra_web.charts.paints import BLOCKED, NOTE, TITLE, UNAVAILABLE, Paint
from dra_web.charts.scene import Cell, Rect, Scene, Side, text_width
from dra_web.charts.wording import decimal

_LINE, _PLOT, _GUTTER, _NARROWEST = 20, 84, 28, 290
_PANEL = _PLOT + 3 * _LINE
_TICK_FORMATS = ((timedelta(minutes=10), "%H:%M:%S"), (timedelta(hours=12), "%H:%M"), (timedelta(days=5), "%a %H:%M"))
_LAYERS = {  # From the bottom up.
    "used": Paint("accent-70", "accent-70", legend="Used"),
    "stranded": BLOCKED._replace(legend="Stranded"),
    "unavailable": UNAVAILABLE,
    "free": Paint("muted-14", "muted-14", legend="Free"),
}


class Stretch(NamedTuple):
    """The time for which one revision is shown. `begin` and `end` are fractions of the whole."""

    revision: int
    created: datetime
    begin: float
    end: float
    types: Sequence[TypeUsage]
    url: str


Series = list[tuple[Stretch, TypeUsage, int]]  # Each with its row of the table.


def timeline_chart(stretches: Sequence[Stretch], start: datetime, end: datetime) -> Chart:
    table = Table(["Device type", "Revision", "Made (UTC)", *(name.capitalize() for name in _LAYERS), "Total"])
    series: dict[str, Series] = {}
    for stretch in reversed(stretches):
        for usage in stretch.types:
            amounts = (decimal(getattr(usage, name)) for name in (*_LAYERS, "total"))
            values = [usage.type, str(stretch.revision), f"{stretch.created:%Y-%m-%d %H:%M:%S}", *amounts]
            series.setdefault(usage.type, []).append((stretch, usage, table.add(Row(values, url=stretch.url))))
    drawn, legend = figures(lambda width: _draw(list(series.values()), _ticks(start, end), width), table)
    return Chart("timeline", "Use over time", drawn, table, legend)


def _ticks(start: datetime, end: datetime) -> list[str]:
    span = end - start
    form = next((form for longest, form in _TICK_FORMATS if span <= longest), "%b %d")
    return [f"{start:{form}}", f"{start + span / 2:{form}}", f"{end:{form}} UTC"]


def _draw(series: Sequence[Series], ticks: Sequence[str], width: int) -> Scene:
    across = max(1, min(3, len(series), (width + _GUTTER) // (_NARROWEST + _GUTTER)))
    pitch = (width + _GUTTER) / across
    scene = Scene(width, ceil(len(series) / across) * _PANEL - _LINE, corner_radius=0)
    for index, points in enumerate(series):
        line, column = divmod(index, across)
        _panel(scene, points, ticks, Rect(column * pitch, line * _PANEL, pitch - _GUTTER, _LINE))
    return scene


def _panel(scene: Scene, points: Series, ticks: Sequence[str], heading: Rect) -> None:
    last_stretch, last, _row = points[0]
    note = f"{decimal(last.used)} / {decimal(last.total)} used" if last_stretch.end == 1 else "gone"
    scene.write(last.type, TITLE, heading._replace(width=heading.width - text_width(note, NOTE) - 8))
    scene.write(note, NOTE, heading, "left")
    most = max(usage.total for _stretch, usage, _row in points) or 1
    axis = max(text_width(decimal(most), NOTE), 18) + 6
    plot = Rect(heading.x + axis, heading.y + _LINE + 4, heading.width - axis, _PLOT)
    for value, y in ((most, plot.y), (0, plot.y + _PLOT - 10)):
        scene.write(decimal(value), NOTE, Rect(heading.x, y, axis - 5, 10), "left")
    sides: tuple[Side, ...] = ("right", "center", "left")
    for tick, side in zip(ticks, sides, strict=True):
        scene.write(tick, NOTE, Rect(plot.x, plot.y + _PLOT, plot.width, _LINE), side)
    for stretch, usage, row in points:
        x, width, y = plot.x + plot.width * stretch.begin, plot.width * (stretch.end - stretch.begin), plot.y + _PLOT
        for name, paint in _LAYERS.items():
            if (height := _PLOT * getattr(usage, name) / most) > 0.05:
                y -= height
                scene.cells.append(Cell(Rect(x, y, width, height), paint, row))
