"""Rectangles and labels in pixels, and the few Plotly traces that draw them all."""

import html
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from dra_web.charts.paints import Font, Paint

Plotly = dict[str, object]
Span = tuple[int, int | None]  # The first step at which something shows, and the first at which it no longer does.
ALWAYS: Span = (0, None)

MAX_BARS = 1200  # Plotly makes an SVG element of each bar, and one image of a heatmap.
_GLYPHS = {"x": "x-thin", "/": "line-ne", "+": "cross-thin"}
_EMS = {**dict.fromkeys(" .,:;·|/'!()[]fijlrtI-", 0.42), **dict.fromkeys("mwMW@%…", 1.0)}


class Rect(NamedTuple):
    x: float
    y: float
    width: float
    height: float


class Cell(NamedTuple):
    rect: Rect
    paint: Paint
    row: int  # In the chart's table, which is also what hovering shows.


class Label(NamedTuple):
    x: float
    y: float  # Of its middle.
    text: str
    font: Font
    side: str  # Which way it runs from x: right, center or left.
    steps: Span


@lru_cache(maxsize=8192)
def text_width(text: str, font: Font) -> float:
    """An upper estimate, since the server cannot know which of the page's fonts a browser has."""
    ems = sum(_EMS.get(char) or (1.1 if char > "ɏ" else 0.76 if char.isupper() else 0.64) for char in text)
    return ems * font.size * (1.08 if font.weight > 400 else 1)


def shortened(text: str, font: Font, room: float, tail: float = 0.5) -> str:
    """Cut in the middle unless `tail` is 0, since names tend to differ at their ends."""
    if text_width(text, font) <= room:
        return text
    for kept in range(min(len(text) - 1, int(room / font.size / 0.42)), 4, -1):
        end = int(kept * tail)
        if text_width(cut := f"{text[: kept - end].rstrip()}…{text[len(text) - end :]}", font) <= room:
            return cut
    return ""


@dataclass
class Scene:
    width: float = 0
    height: float = 0
    lattice_gap: int = 0  # Between cells that are all of one size. Many of those are drawn as a heatmap.
    corner_radius: int = 2
    boxes: list[tuple[Rect, Paint]] = field(default_factory=list)
    cells: list[Cell] = field(default_factory=list)
    labels: list[Label] = field(default_factory=list)
    marks: list[tuple[Rect, str]] = field(default_factory=list)  # With a marker symbol.
    struck: list[Rect] = field(default_factory=list)  # Cells to draw a line through, in reading order.

    def write(self, text: str, font: Font, line: Rect, side: str = "right", steps: Span = ALWAYS) -> float:
        """Write as much as fits on a line, and return the width taken."""
        if text := shortened(text, font, line.width):
            x = line.x + line.width * {"right": 0, "center": 0.5, "left": 1}[side]
            self.labels.append(Label(x, line.y + line.height / 2, text, font, side, steps))
        return text_width(text, font)

    def heading(self, title: str, note: str, fonts: tuple[Font, Font], line: Rect) -> None:
        """A title on the left of a line, and a note on its right."""
        taken = self.write(title, fonts[0], line) + 6
        self.write(note, fonts[1], Rect(line.x + taken, line.y, line.width - taken, line.height), "left")

    def figure(self) -> Plotly:
        marks = self.marks
        if self.lattice_gap and len(self.cells) > MAX_BARS:
            cells = [_heatmap(self.cells, self.lattice_gap)]
            marks = marks + [(c.rect, _GLYPHS[c.paint.pattern]) for c in self.cells if c.paint.pattern in _GLYPHS]
        else:
            cells = _cell_traces(self.cells)
        axis = {"visible": False, "fixedrange": True}
        return {
            "data": [
                *_box_trace(self.boxes),
                *cells,
                *_strike_trace(self.struck),
                *_mark_trace(marks),
                *_label_traces(self.labels),
            ],
            "layout": {
                "width": round(max(self.width, 8)) + 2,
                "height": round(max(self.height, 8)) + 2,
                "margin": dict.fromkeys("lrtb", 0),
                "xaxis": axis | {"range": [-1, round(max(self.width, 8)) + 1]},
                "yaxis": axis | {"range": [round(max(self.height, 8)) + 1, -1]},
                "paper_bgcolor": _colour("surface"),
                "plot_bgcolor": _colour("surface"),
                "barmode": "overlay",
                "barcornerradius": self.corner_radius,
                "hovermode": "closest",
                "hoverdistance": 1,
                "dragmode": False,
                "showlegend": False,
            },
        }


def _colour(name: str) -> str:
    return f"var(--{name})"


def _tenths(values: Iterable[float]) -> list[float]:
    return [value if isinstance(value, int) else round(value, 1) for value in values]


def _bars(rects: list[Rect]) -> Plotly:
    return {
        "type": "bar",
        "x": _tenths(rect.x for rect in rects),
        "offset": 0,
        "width": _tenths(rect.width for rect in rects),
        "base": _tenths(rect.y for rect in rects),
        "y": _tenths(rect.height for rect in rects),
    }


def _box_trace(boxes: list[tuple[Rect, Paint]]) -> list[Plotly]:
    marker = {
        "color": [_colour(paint.fill) for _, paint in boxes],
        "line": {"color": [_colour(paint.line) for _, paint in boxes], "width": 1},
    }
    return [_bars([rect for rect, _ in boxes]) | {"marker": marker, "hoverinfo": "skip"}] if boxes else []


def _cell_traces(cells: list[Cell]) -> list[Plotly]:
    by_paint: dict[Paint, list[Cell]] = {}
    for cell in cells:
        by_paint.setdefault(cell.paint._replace(legend=""), []).append(cell)
    traces = []
    for paint, alike in by_paint.items():
        marker: Plotly = {"color": _colour(paint.fill), "line": {"color": _colour(paint.line), "width": 1}}
        if paint.pattern:
            colours = {"fgcolor": _colour(paint.line), "bgcolor": _colour(paint.fill), "fgopacity": 0.55}
            marker["pattern"] = {
                "shape": paint.pattern,
                "size": 5,
                "solidity": 0.16 if paint.pattern == "." else 0.24,
                **colours,
            }
        rows = [cell.row for cell in alike]
        traces.append(_bars([c.rect for c in alike]) | {"marker": marker, "customdata": rows, "hoverinfo": "none"})
    return traces


def _heatmap(cells: list[Cell], gap: int) -> Plotly:
    """Value 0 is kept for the cells that the browser dims."""
    _, _, width, height = cells[0].rect
    xs = sorted({edge for x in {cell.rect.x for cell in cells} for edge in (x, x + width + gap)})
    ys = sorted({edge for y in {cell.rect.y for cell in cells} for edge in (y, y + height + gap)})
    column, line = ({edge: index for index, edge in enumerate(edges)} for edges in (xs, ys))
    values: list[list[int | None]] = [[None] * (len(xs) - 1) for _ in ys[1:]]
    rows = [list(blank) for blank in values]
    fills = {"sunken": 0}
    for (x, y, _, _), paint, row in cells:
        fill = "line" if paint.fill == "surface" else paint.fill  # A heatmap's cells have no outline.
        values[line[y]][column[x]] = fills.setdefault(fill, len(fills))
        rows[line[y]][column[x]] = row
    top = max(1, len(fills) - 1)
    return {
        "type": "heatmap",
        "x": [x - gap / 2 for x in xs],
        "y": [y - gap / 2 for y in ys],
        "z": values,
        "customdata": rows,
        "zmin": 0,
        "zmax": top,
        "colorscale": [[index / top, _colour(fill)] for index, fill in enumerate([*fills, "sunken"][: top + 1])],
        "xgap": gap,
        "ygap": gap,
        "showscale": False,
        "hoverinfo": "none",
        "hoverongaps": False,
    }


def _strike_trace(cells: list[Rect]) -> list[Plotly]:
    """One path for all, since thousands of markers are slow to draw. Neighbours share a stroke."""
    x: list[float | None] = []
    y: list[float | None] = []
    previous = None
    for cell in cells:
        if previous and previous.y == cell.y and cell.x - previous.x < 2 * cell.width:
            x[-2] = cell.x + cell.width - 2
        else:
            x += [cell.x + 2, cell.x + cell.width - 2, None]
            y += [cell.y + cell.height / 2] * 2 + [None]
        previous = cell
    line = {"color": _colour("muted"), "width": 1}
    return [{"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line, "hoverinfo": "skip"}] if cells else []


def _mark_trace(marks: list[tuple[Rect, str]]) -> list[Plotly]:
    if not marks:
        return []
    size = min(9, marks[0][0].height / 2)
    outline = {"color": _colour("text"), "width": 1}
    marker = {"symbol": [symbol for _, symbol in marks], "size": size, "color": _colour("text"), "line": outline}
    x = _tenths(rect.x + rect.width / 2 for rect, _ in marks)
    y = _tenths(rect.y + rect.height / 2 for rect, _ in marks)
    return [{"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": marker, "hoverinfo": "skip"}]


def _label_traces(labels: list[Label]) -> list[Plotly]:
    by_style: dict[tuple[Font, str], list[Label]] = {}
    for label in labels:
        by_style.setdefault((label.font, label.side), []).append(label)
    return [
        {
            "type": "scatter",
            "mode": "text",
            "x": _tenths(label.x for label in alike),
            "y": _tenths(label.y for label in alike),
            "text": [html.escape(label.text, quote=False) for label in alike],  # Plotly reads labels as HTML.
            "textposition": f"middle {side}",
            "textfont": {"size": font.size, "color": _colour(font.colour), "weight": font.weight},
            "hoverinfo": "skip",
        }
        | ({"customdata": [a.steps for a in alike]} if any(a.steps != ALWAYS for a in alike) else {})
        for (font, side), alike in by_style.items()
    ]
