"""What a page embeds: a figure laid out for several widths, with the table behind it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from allocator.model.base import to_json
from dra_web.charts.paints import Paint
from dra_web.charts.scene import ALWAYS, Scene, Span
from dra_web.charts.traces import MAX_BARS, Plotly, to_figure

# From a phone to a wide page. The browser picks one and scales it a little.
_WIDTHS = (320, 520, 670, 820, 1020, 1260)
_WIDTHS_WHEN_LARGE = (320, 820, 1260)
PAGE_WIDTHS = (320, 540, 720, 920, 1170, 1560)  # For a figure that spans the page.


class Row(NamedTuple):
    """One thing in a figure: a line of the table, and what hovering over it shows."""

    values: Sequence[str]
    holders: Sequence[str] = ()
    steps: Span = ALWAYS
    url: str = ""


@dataclass
class Table:
    columns: Sequence[str]
    rows: list[Row] = field(default_factory=list)

    def add(self, row: Row) -> int:
        """Returns the row's index, by which a cell refers to it."""
        self.rows.append(row)
        return len(self.rows) - 1


@dataclass
class Chart:
    name: str  # Tells it from other charts on a page, and names its download.
    title: str
    figures: list[Plotly]  # Narrowest first.
    table: Table
    legend: Sequence[Paint] = ()
    holders: Sequence[tuple[str, Paint]] = ()
    steps: Sequence[tuple[str, str]] = ()  # A label and a note for each.
    mark_legend: str = ""

    def script(self) -> str:
        """As JSON for a script element, in which only `<` could end the element or open a comment."""
        return to_json(self).decode().replace("<", "\\u003c")


def figures(
    draw: Callable[[int], Scene], table: Table, widths: Sequence[int] = _WIDTHS
) -> tuple[list[Plotly], list[Paint]]:
    """A figure for each width at which the picture changes, and the paints that need a legend."""
    if len(table.rows) > MAX_BARS:
        widths = _WIDTHS_WHEN_LARGE
    scenes = {round(scene.width): scene for scene in map(draw, widths)}
    paints = {cell.paint for cell in next(iter(scenes.values())).cells if cell.paint.legend}
    return [to_figure(scenes[width]) for width in sorted(scenes)], sorted(paints, key=lambda paint: paint.legend)
