"""Reading a figure back as rectangles and labels."""

import html
from typing import NamedTuple

from dra_web.charts.paints import Font
from dra_web.charts.scene import text_width

SLACK = 0.25  # Coordinates are rounded to tenths.


class Area(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    def contains(self, other):
        return all(self[i] <= other[i] + SLACK and other[i + 2] <= self[i + 2] + SLACK for i in (0, 1))

    def overlaps(self, other):
        return all(self[i] < other[i + 2] - SLACK and other[i] < self[i + 2] - SLACK for i in (0, 1))


def _shows(span, step):
    return span[0] <= step and (span[1] is None or step < span[1])


class Picture:
    def __init__(self, chart, figure=None, step=0):
        figure = figure or chart.figures[-1]
        self.whole = Area(-1, -1, figure["layout"]["width"] - 1, figure["layout"]["height"] - 1)
        self.boxes, self.cells, self.labels = [], [], []
        for trace in figure["data"]:
            if trace["type"] == "bar":
                self._read_bars(trace, chart.table.rows, step)
            elif "text" in trace:
                self._read_labels(trace, step)

    def _read_bars(self, trace, rows, step):
        bars = zip(trace["x"], trace["base"], trace["width"], trace["y"], strict=True)
        areas = [Area(x, y, x + width, y + height) for x, y, width, height in bars]
        if "customdata" not in trace:
            self.boxes += areas
            return
        pairs = zip(areas, (rows[index] for index in trace["customdata"]), strict=True)
        self.cells += [(area, row, trace["marker"]) for area, row in pairs if _shows(row.steps, step)]

    def _read_labels(self, trace, step):
        font = Font(trace["textfont"]["size"], "", trace["textfont"]["weight"])
        before = {"right": 0, "center": 0.5, "left": 1}[trace["textposition"].split()[1]]
        spans = trace.get("customdata") or [(0, None)] * len(trace["x"])
        for x, y, text, span in zip(trace["x"], trace["y"], map(html.unescape, trace["text"]), spans, strict=True):
            width = text_width(text, font)
            if _shows(span, step):
                self.labels.append((Area(x - width * before, y - 6, x + width * (1 - before), y + 6), text))

    def named(self, name):
        return [cell for cell in self.cells if cell[1].values[0] == name]

    def titles_around(self, name):
        """Of the boxes that a cell is in, outermost first."""
        [(cell, _, _), *_] = self.named(name)
        around = [box for box in self.boxes if box.contains(cell)]
        return [
            text
            for box in around
            for area, text in self.labels
            if abs(area.left - box.left - 6) < SLACK and abs(area.top - box.top - 5) < SLACK
        ]

    def faults(self):
        cells = [area for area, _, _ in self.cells]
        labels = [area for area, _ in self.labels]
        everything = self.boxes + cells + labels
        return [
            *(("outside", area) for area in everything if not self.whole.contains(area)),
            *(("cells overlap", pair) for pair in _overlapping(cells)),
            *(("labels overlap", pair) for pair in _overlapping(labels)),
            *(("crosses", a, b) for a, b in _overlapping(everything) if not (a.contains(b) or b.contains(a))),
        ]


def _overlapping(areas):
    open_areas = []
    for area in sorted(areas, key=lambda area: area.top):
        open_areas = [other for other in open_areas if other.bottom > area.top + SLACK]
        yield from ((other, area) for other in open_areas if other.overlaps(area))
        open_areas.append(area)
