"""A scene as a Plotly figure of a few traces."""

import html
from collections import defaultdict
from collections.abc import Iterable, Sequence

from dra_web.charts.paints import Font, Paint
from dra_web.charts.scene import ALWAYS, Cell, Label, Rect, Scene

Plotly = dict[str, object]

MAX_BARS = 1200  # Plotly makes an SVG element of each bar, and one image of a heatmap.
_PATTERN_SYMBOLS = {"x": "x-thin", "/": "line-ne", "+": "cross-thin"}  # A heatmap's cells take no pattern.


def to_figure(scene: Scene) -> Plotly:
    marks = list(scene.marks)
    if scene.lattice_gap and len(scene.cells) > MAX_BARS:
        cells = [_heatmap(scene.cells, scene.lattice_gap)]
        for rect, paint, _row in scene.cells:
            if paint.pattern in _PATTERN_SYMBOLS:
                marks.append((rect, _PATTERN_SYMBOLS[paint.pattern]))
    else:
        cells = _cell_traces(scene.cells)
    traces = [
        *_box_trace(scene.boxes),
        *cells,
        *_strike_trace(scene.struck),
        *_mark_trace(marks),
        *_label_traces(scene.labels),
    ]
    return {"data": traces, "layout": _layout(scene)}


def _layout(scene: Scene) -> Plotly:
    """With a pixel of room for outlines on each side. Plotly refuses a figure below 10 pixels."""
    width, height = round(max(scene.width, 8)), round(max(scene.height, 8))
    axis = {"visible": False, "fixedrange": True}
    return {
        "width": width + 2,
        "height": height + 2,
        "margin": dict.fromkeys("lrtb", 0),
        "xaxis": axis | {"range": [-1, width + 1]},
        "yaxis": axis | {"range": [height + 1, -1]},
        "paper_bgcolor": _colour("surface"),
        "plot_bgcolor": _colour("surface"),
        "barmode": "overlay",
        "barcornerradius": scene.corner_radius,
        "hovermode": "closest",
        "hoverdistance": 1,
        "dragmode": False,
        "showlegend": False,
    }


def _colour(name: str) -> str:
    return f"var(--{name})"


def _tenths(values: Iterable[float]) -> list[float]:
    """Rounded, to keep the page small. round(value, 1) takes five times as long."""
    return [(value * 10 + 0.5) // 1 / 10 for value in values]


def _bars(rects: Iterable[Rect]) -> Plotly:
    x, y, width, height = map(_tenths, zip(*rects, strict=True))
    return {"type": "bar", "x": x, "offset": 0, "width": width, "base": y, "y": height}


def _box_trace(boxes: Sequence[tuple[Rect, Paint]]) -> list[Plotly]:
    if not boxes:
        return []
    rects, paints = zip(*boxes, strict=True)
    line = {"color": [_colour(paint.line) for paint in paints], "width": 1}
    marker = {"color": [_colour(paint.fill) for paint in paints], "line": line}
    return [_bars(rects) | {"marker": marker, "hoverinfo": "skip"}]


def _cell_traces(cells: Iterable[Cell]) -> list[Plotly]:
    by_look = defaultdict(list)
    for cell in cells:
        fill, line, pattern, _legend = cell.paint
        by_look[fill, line, pattern].append(cell)
    traces = []
    for look, alike in by_look.items():
        rects, _paints, rows = zip(*alike, strict=True)
        traces.append(_bars(rects) | {"marker": _marker(*look), "customdata": list(rows), "hoverinfo": "none"})
    return traces


def _marker(fill: str, line: str, pattern: str) -> Plotly:
    marker: Plotly = {"color": _colour(fill), "line": {"color": _colour(line), "width": 1}}
    if pattern:
        marker["pattern"] = {
            "shape": pattern,
            "size": 6,
            "solidity": 0.14 if pattern == "." else 0.2,
            "fgcolor": _colour(line),
            "bgcolor": _colour(fill),
            "fgopacity": 0.45,  # Faint enough to read a label over it.
        }
    return marker


def _heatmap(cells: list[Cell], gap: int) -> Plotly:
    """Cells of one size as a heatmap whose values index their fills. 0 is for the cells that the browser dims."""
    _, _, width, height = cells[0].rect
    xs = sorted({edge for x in {cell.rect.x for cell in cells} for edge in (x, x + width + gap)})
    ys = sorted({edge for y in {cell.rect.y for cell in cells} for edge in (y, y + height + gap)})
    column = {edge: index for index, edge in enumerate(xs)}
    line = {edge: index for index, edge in enumerate(ys)}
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


def _label_traces(labels: Iterable[Label]) -> list[Plotly]:
    by_style = defaultdict(list)
    for label in labels:
        by_style[label.font, label.side].append(label)
    return [_label_trace(alike, font, side) for (font, side), alike in by_style.items()]


def _label_trace(labels: list[Label], font: Font, side: str) -> Plotly:
    x, y, texts, _fonts, _sides, steps = zip(*labels, strict=True)
    trace: Plotly = {
        "type": "scatter",
        "mode": "text",
        "x": _tenths(x),
        "y": _tenths(y),
        "text": [html.escape(text, quote=False) for text in texts],  # Plotly reads labels as HTML.
        "textposition": f"middle {side}",
        "textfont": {"size": font.size, "color": _colour(font.colour), "weight": font.weight},
        "hoverinfo": "skip",
    }
    if set(steps) != {ALWAYS}:
        trace["customdata"] = list(steps)
    return trace
